"""From a page's bytes to a Page. The whole page is read first, since finding the content prunes it."""

from collections.abc import Sequence
from functools import cache, partial

from crawler.models import Page
from crawler.parse.html import (
    anchors,
    content,
    defects,
    edges,
    forwarding,
    gaps,
    generators,
    masked,
    maths,
    members,
    releases,
    titles,
    tree,
    versions,
)
from crawler.parse.html.displaced import parse_as_shown
from crawler.parse.html.links import LinkResolver, page_links
from crawler.parse.html.markdown import to_blocks
from crawler.parse.html.metadata import Declarations
from crawler.reasons import Reason


def extract_html(
    body: bytes,
    url: str,
    *,
    content_type: str = "",
    content_selector: str = "",
    remove_selectors: Sequence[str] = (),
    agent: str = "",
    hash_routes: bool = False,
) -> Page:
    """Read one HTML page. `agent` is the product token whose robots meta tags apply besides the general ones.

    Raises Refusal for a page past the limits on elements, nesting or table size.
    """
    html = tree.decode(body, content_type)
    root = parse_as_shown(html)
    masked.unmask(root, html)
    declared = Declarations(root, html)
    resolver = LinkResolver(url, declared.base, hash_routes=hash_routes)
    links = page_links(root, resolver, declared.refresh)
    version, other_versions = versions.read(root, html, declared, resolver)
    generator = generators.recognise(root, declared.generator)
    made_by = generator.name if generator else ""
    release = None if version else releases.own_release(root, html, declared.title, made_by)
    version_list = releases.version_list(root, html, made_by, resolver, has_version=bool(version or release))
    is_copy = generator is not None and generators.is_copy(root, html, generator)
    names = members.read(root, made_by)
    has_tex = cache(partial(maths.is_typeset_by_script, html))  # asked only if a text may hold a formula

    has_removed = False if remove_selectors else None
    for selector in remove_selectors:
        for node in tree.select(root, selector):
            tree.remove(node)
            has_removed = True
    paragraphs = gaps.running_text(root)
    chosen = tree.outermost(tree.select(root, content_selector)) if content_selector else []
    found = content.Content(chosen) if chosen else content.find(root, generator, url)
    blocks = to_blocks(found.roots, resolver, whole_page=found.whole_page, has_tex=has_tex)
    blocks = edges.trim(blocks, resolver, whole_page=found.whole_page)
    title = titles.own_part(
        declared.title or declared.first("og:title") or "", declared.first("og:site_name")
    )
    blocks = titles.put_first(blocks, found.roots, resolver, "" if chosen else title)
    markdown, heading_anchors = anchors.take("\n\n".join(blocks) + "\n" if blocks else "", names)

    defect, redirect = Reason.GENERATED if is_copy else None, None
    if not is_copy and defects.is_brief(markdown):
        served = parse_as_shown(html)
        redirect = forwarding.target(served, declared, resolver)
        defect = None if redirect else defects.diagnose(served, declared.title, markdown)
    return Page(
        url=url,
        title=titles.of(markdown, title),
        markdown=markdown,
        anchors=heading_anchors,
        language=declared.language,
        canonical=declared.related(resolver, "canonical"),
        modified=declared.modified,
        links=links,
        directives=declared.directives(agent),
        redirect=redirect,
        twin=declared.related(resolver, "alternate", "text/markdown"),
        sitemap=declared.related(resolver, "sitemap"),
        translations=declared.translations(resolver),
        version=version or release,
        version_is_a_caption=release is not None,
        version_list=version_list,
        versions=other_versions,
        generator=generator.name if generator else None,
        defect=defect,
        selector_matched=bool(chosen) if content_selector else None,
        removal_matched=has_removed,
        incomplete=not (defect or redirect) and gaps.is_incomplete(found.roots, html, blocks),
        text_kept=gaps.share_kept(paragraphs, markdown),
    )
