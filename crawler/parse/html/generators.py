"""What documentation generators emit. This table is the only place that tells one from another."""

import re
from dataclasses import dataclass
from functools import lru_cache

from stringzilla import contains

from crawler.parse.html.tree import Node, classes


@dataclass(frozen=True)
class Generator:
    name: str
    declared: str = ""  # begins a word of <meta name=generator>, in lower case
    marks: str = ""  # classes and ids that only its pages have, for those that do not declare themselves
    content: tuple[str, ...] = ()  # the first selector that matches gives the content
    drop: str = ""  # furniture of its own
    title: str = ""  # the page's title, where that is not a heading element
    sections: tuple[str, ...] = ()  # what heads the sections at level 2, 3 and so on, whatever its tag
    signatures: str = ""  # declarations that only a style sheet sets as code
    listings: str = ""  # boxes that only a style sheet sets as blocks of code
    copies: str = ""  # markup of its search pages, indexes, source views and print-all pages


_MATERIAL_FURNITURE = ".md-content__button, .md-source-file, .md-feedback, .md-tags"
_SPHINX_DOCUMENT = "div:has(> section > h1 > .headerlink), div:has(> .section > h1 > .headerlink)"
_MINTLIFY_PAGE = (
    "#content-area > :is(header, .mdx-content, .prose), "
    "#content-area > :has(.mdx-content, .prose, pre, .method-pill)"
)
_FUMADOCS_FRAME = "article > div:first-child:has(+ h1), article > div.grid:last-child:has(> a > div > svg)"
_STOPLIGHT_PAGE = ".HttpOperation, .HttpService, .Model, .sl-elements-article-content"
_NOTION_PAGE = ".notion-page-block h1, h1.notion-title, .notion-page-content"
_LINUXDOC_ENTRY = "h2:has(> a[name^=toc]):has(~ h2 > a[name=s1])"  # of the contents, if the text follows

# fmt: off
GENERATORS = (
    Generator("Sphinx", "sphinx", ".sphinxsidebar .rst-content .bodywrapper .bd-article .sidebar-drawer "
                                  "#documentation_options .toctree-l1",
              content=("div.body", "[itemprop=articleBody]", "article.bd-article", "article[role=main]",
                       "#yui-main", _SPHINX_DOCUMENT, "[role=main]"),
              copies="h1#search-documentation, .genindextable, .genindex-jumpbox, .modindextable, "
                     ".viewcode-block, [role=main] > #search-results, [itemprop] > #search-results"),
    Generator("MkDocs", "mkdocs", ".md-content #mkdocs_search_modal",
              content=("article.md-content__inner", "div[role=main]"), drop=_MATERIAL_FURNITURE,
              copies="[role=main] #mkdocs-search-results, #print-site-page"),
    Generator("Zensical", "zensical", content=("article.md-content__inner",), drop=_MATERIAL_FURNITURE),
    Generator("Docusaurus", "docusaurus", "#__docusaurus .docMainWrapper",
              content=(".theme-doc-markdown", ".docMainWrapper .post"), copies="[class^=searchQueryInput]"),
    Generator("VitePress", "vitepress", ".VPDoc", content=("main .vp-doc",), drop="span.lang"),
    Generator("VuePress", "vuepress", ".theme-default-content",
              content=(".theme-default-content", ".theme-hope-content", "[vp-content]"),
              drop="div.line-numbers[aria-hidden]"),
    Generator("Starlight", "starlight", ".sl-markdown-content", content=("h1#_top, .sl-markdown-content",)),
    Generator("Rspress", "rspress", ".rspress-doc", content=(".rspress-doc",)),
    Generator("Nextra", marks=".nextra-content .nextra-sidebar-container .nextra-sidebar .nextra-navbar",
              content=("article main",)),
    Generator("Fumadocs", marks="#nd-page #nd-docs-layout", content=("article#nd-page, #nd-page article",),
              drop=_FUMADOCS_FRAME),
    Generator("Mintlify", "mintlify", ".mdx-content #search-bar-entry",
              content=(_MINTLIFY_PAGE, "#content-area"),
              drop=".eyebrow, #page-context-menu, div#pagination, .feedback-toolbar"),
    Generator("GitBook", "gitbook", ".book-summary",
              content=("section.markdown-section", "main > header, main > header + div",
                       "main > div:has(> header > h1)", "main > div:has([data-content-ref-root])")),
    Generator("HonKit", "honkit", content=("section.markdown-section",)),
    Generator("Fern", "buildwithfern", ".fern-prose #fern-header", content=("main article",),
              drop=".fern-page-actions"),
    Generator("ReadMe", marks=".rm-Article .rm-Guides", content=("article.rm-Article",),
              drop=".UpdatedAt, .rm-Pagination, .content-toc, .rm-AIDropdown"),
    Generator("Antora", "antora", content=("article.doc",), drop=".source-toolbox"),
    Generator("mdBook", "mdbook", "#mdbook-content #menu-bar-hover-placeholder", content=("main",),
              copies="head:has(meta[name=robots]) + body main > div[style*=break-before]"),
    Generator("Docsy", marks=".td-content", content=(".td-content",),
              drop=".td-content > .text-muted.mt-5, .article-meta, .feedback--title, .feedback--response",
              copies=".pageinfo.d-print-none a[onclick*=print]"),
    Generator("Hugo Book", marks=".book-page", content=("article.markdown", "article.book-article")),
    Generator("Hugo Relearn", "relearn", "#R-body-inner #body-inner",
              content=("#R-body-inner article", "#body-inner"), drop=".footline, .tab-nav-hidden"),
    Generator("Just the Docs", marks=".main-content-wrap",
              content=("#main-content > main", "#main-content.main-content"),
              drop="h2.text-delta:not([id])"),
    Generator("Docsify", marks=".markdown-section", content=("article.markdown-section",)),
    Generator("Quarto", "quarto", content=("main",)),
    Generator("pkgdown", marks=".template-reference-topic .dont-index #pkgdown-sidebar",
              content=("main", "div.contents"), drop="small.dont-index, .page-header > .name"),
    Generator("Documenter", marks="#documenter", content=("#documenter-page",), drop=".docs-sourcelink"),
    Generator("DocFX", "docfx", "#_content", content=("article",), drop=".mobile-hide, .header-action"),
    Generator("Dokka", marks=".platform-hinted .main-subrow", content=("#content",),
              drop=".anchor-wrapper, .copy-popup-wrapper, .tabs-section, .platform-bookmarks-row, "
                   ".source-link-wrapper, .symbol .floating-right",
              signatures="div.symbol"),
    Generator("dartdoc", marks="#dartdoc-main-content", content=("#dartdoc-main-content",),
              drop="#external-links", signatures="section.multi-line-signature"),
    Generator("Jazzy", marks=".task-group-section", content=("article.main-content > :not(#footer)",),
              drop="#footer"),
    Generator("pkgsite", marks=".UnitDetails", content=(".UnitHeader-titleHeading, .UnitDetails-content",),
              drop=".Documentation-index, .Documentation-examples, .Documentation-declarationLink, "
                   ".UnitFiles, .UnitReadme-expandLink, .UnitReadme-collapseLink, "
                   ".UnitBuildContext-titleContext"),
    Generator("Doxygen", "doxygen", ".headertitle", content=(".headertitle .title, div.contents",),
              drop=".ingroups, .dynheader, a[href='#details'], tr.inherit_header, .levels",
              title=".headertitle .title",
              copies="div.contents > div.fragment a[name=l00001], div.contents > .qindex"),
    Generator("Javadoc", "javadoc", "#navbar-top-firstrow #allclasses_navbar_top .sourceContainer",
              content=("main", "body > .header, body > .contentContainer, body > .sourceContainer"),
              drop=".table-tabs, .tabEnd", title=".header > .title",
              copies=".source-page, .sourceContainer, body.index-page, body.search-page"),
    Generator("rustdoc", "rustdoc", content=("#main-content", "#main"),
              drop=".out-of-band, .sub-heading, a.src, .rightside, summary.hideme, a.anchor, a.test-arrow, "
                   "a.tooltip, rustdoc-toolbar",
              signatures="span.structfield", copies="body.src, body.source"),
    Generator("TypeDoc", marks=".tsd-page-toolbar", content=(".col-content",), drop=".tsd-anchor-icon"),
    Generator("ExDoc", "exdoc", content=("#content",),
              drop=".icon-action, .detail-link, .view-source, .hover-link, .bottom-actions, .top-search"),
    Generator("Haddock", marks="#package-header", content=("#content",), drop="#synopsis, a.link, a.selflink",
              title="#module-header > .caption", signatures="p.src",
              copies="#content > #index, #content > #alphabet"),
    Generator("RDoc", marks="#project-navigation", content=("main",), drop=".method-click-advice"),
    Generator("YARD", marks="#search_frame .nav_wrap", content=("#content",),
              drop="pre.lines, .inheritanceTree, .summary_toggle, .constants_summary_toggle"),
    Generator("pydoctor", "pydoctor", content=("#main",),
              drop="#search-results-container, #current-docs-container, .sourceLink"),
    Generator("pdoc", "pdoc", content=("main.pdoc", "article#content"), drop=".view-source-button",
              signatures="div.attr"),
    Generator("JSDoc", marks=".container-overview", content=("#main",)),
    Generator("Scribble", marks=".maincolumn", content=(".maincolumn > .main",),
              drop=".navsettop, .navsetbottom, .versionbox"),
    Generator("gtk-doc", "gtk-doc", content=("body",), drop="table.navigation, div.footer, .gallery_image"),
    Generator("gi-docgen", marks=".devhelp-hidden", content=("#main",)),
    Generator("DocBook", "docbook", ".navheader .NAVHEADER",
              drop="div.navheader, div.navfooter, div.NAVHEADER, div.NAVFOOTER"),
    Generator("AsciiDoc", "asciidoc", content=("body > #header, body > #content, body > #footnotes",)),
    Generator("Texinfo", "texi", content=("body",), drop="div.header, table.header, .nav-panel"),
    Generator("Texinfo", "makeinfo", content=("body",), drop="div.header, .nav-panel, div.node > p"),
    Generator("LaTeX2HTML", "latex2html", content=("body",), drop="div.navigation, address"),
    Generator("LinuxDoc", "linuxdoc", content=("body",),
              drop=f"{_LINUXDOC_ENTRY}, {_LINUXDOC_ENTRY} + ul"),
    Generator("Swagger UI", marks=".swagger-ui", content=(".swagger-ui:has(.information-container)",),
              drop=".topbar, .version-stamp, .scheme-container, .response-controls",
              sections=(".opblock-tag, .models > h4", ".opblock-summary-control")),
    Generator("Redoc", marks=".redoc-wrap", content=(".api-content",)),
    Generator("Scalar", marks=".scalar-api-reference", content=("main.references-rendered",),
              drop=".api-reference-toolbar, .scalar-card-checkbox, [data-testid=client-picker], "
                   ".scalar-reference-intro-auth, .scalar-reference-intro-clients"),
    Generator("Stoplight", marks=".sl-elements", content=(_STOPLIGHT_PAGE,),
              drop=".TryItPanel, .ElementsTableOfContents"),
    Generator("Node.js doctool", marks="#apicontent", content=("#apicontent",)),
    Generator("Apache XSLT", marks="#manual-page #quickview", content=("#page-content",),
              drop="#quickview, .toplang, div.top"),
    Generator("MediaWiki", "mediawiki", content=("#firstHeading, #mw-content-text",),
              drop=".navbox, .noprint, .printfooter, .t-navbar, .editsection"),
    Generator("Confluence", marks="#com-atlassian-confluence .wiki-content .ak-renderer-document",
              content=("#title-text, .ak-renderer-document, #main-content.wiki-content, "
                       "#com-atlassian-confluence #main-content",),
              drop=".heading-anchor-wrapper", title="#title-text"),
    Generator("Notion", marks=".notion-page-content", content=(_NOTION_PAGE,),
              drop=".notion-table_of_contents-block, .notion-aside, .notion-code-block [role=button]",
              listings=".notion-code-block .notion-code-block",
              sections=(".notion-header-block", ".notion-sub_header-block", ".notion-sub_sub_header-block")),
    Generator("Zendesk", marks=".article-votes .article-relatives .lt-article__body",
              content=("h1.article-title, .article-body, h1.lt-article__title, .lt-article__body",)),
    Generator("Intercom", marks=".intercom-force-break", content=("article",),
              drop=".intercom-reaction-picker"),
    Generator("Help Scout", marks="#fullArticle", content=("#fullArticle",), drop=".printArticle"),
    Generator("MadCap Flare", marks="#mc-main-content", content=("#mc-main-content",)),
)
# fmt: on

_NOT_A_LETTER = re.compile("[^a-z-]")
_CLASS_OR_ID = re.compile(r"[.#]([\w-]+)")
_BY_MARK = {mark: generator for generator in GENERATORS for mark in generator.marks.split()}
# Most of a page's elements are within a line, and turning them away first saves most of the search.
_ANY_MARK = f":not(span,a,code,p,td,path):is({','.join(_BY_MARK)})"


def recognise(root: Node, declared: str) -> Generator | None:
    if generator := _named(declared):
        return generator
    # The first mark nearly always settles it, and the search for one stops there.
    first = root.css_first(_ANY_MARK)
    return (_confirmed(root, [first]) or _confirmed(root, root.css(_ANY_MARK))) if first else None


def is_copy(root: Node, html: bytes, generator: Generator) -> bool:
    """Whether a page is one of the generator's search pages, indexes, source views or print-all pages."""
    for selector in filter(None, generator.copies.split(", ")):
        # Most pages lack a name that the selector needs, which their bytes tell sooner than their tree.
        may_match = all(contains(html, name.encode()) for name in _CLASS_OR_ID.findall(selector))
        if may_match and root.css_first(selector) is not None:
            return True
    return False


@lru_cache(maxsize=256)
def _named(declared: str) -> Generator | None:
    spaced = _NOT_A_LETTER.sub(" ", f" {declared}")
    return next((one for one in GENERATORS if one.declared and f" {one.declared}" in spaced), None)


def _confirmed(root: Node, marked: list[Node]) -> Generator | None:
    """Any site may happen to use one of the marks, so the generator's content must be there too."""
    names = (name for node in marked for name in (f"#{node.id}", *map(".".__add__, classes(node).split())))
    suspects = (_BY_MARK[name] for name in dict.fromkeys(names) if name in _BY_MARK)
    return next((one for one in suspects if not one.content or any(map(root.css_first, one.content))), None)
