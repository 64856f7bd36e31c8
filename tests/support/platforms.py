"""Sites that behave as hosting platforms do."""

from tests.support.site import Reply, html, prose

MARKDOWN = {"Content-Type": "text/markdown"}


def negotiating(site, path, links=(), head="", markdown_links=()):
    """A page that answers Accept: text/markdown, where it has no navigation."""
    text = f"# {path}\n\n{prose(path)} " + " ".join(f"[see]({link})" for link in markdown_links)
    as_markdown, as_html = (
        Reply(text, headers=MARKDOWN),
        Reply(html(path, f"<p>{prose(path)}</p>", links, head)),
    )
    site.route(path, lambda asked: as_markdown if "markdown" in asked.headers["accept"] else as_html)


def llms(site, *paths):
    site.file("/llms.txt", "# Docs\n\n" + "".join(f"- [Page]({path})\n" for path in paths))


def twin(site, path, of=None, **headers):
    """Markdown that holds what `site.page(of)` does, and more."""
    text = prose(of or path.removesuffix(".md"))
    site.file(path, f"# Twin of {path}\n\n{text}\n\nFrom Markdown.\n", "text/markdown", **headers)


def read_the_docs(site):
    """Its sitemap lists versions and not pages, and no switcher is in its HTML."""
    versions = ("stable", "latest", "v1.0")
    site.redirect("/", "/en/stable/", 302)
    site.sitemap([f"/en/{version}/" for version in versions])
    for version in versions:
        head, links = f'<meta name="readthedocs-version-slug" content="{version}">', [f"/en/{version}/a.html"]
        for leaf in ("", "a.html"):
            negotiating(site, f"/en/{version}/{leaf}", links, head, links)


def docusaurus(site, dropdown=True):
    """Two languages and three versions, of which the defaults have no folder."""
    versions, locales = {"next/": "current", "": "2.0", "1.0/": "1.0"}, {"en": "", "fr": "/fr"}
    pages = {"/": ("intro", None)}
    for folder, version in versions.items():
        pages |= {f"/docs/{folder}{leaf}": (leaf, version) for leaf in ("intro", "a")}
    site.sitemap(list(pages))
    for language, locale in locales.items():
        for path, (leaf, version) in pages.items():
            head = '<meta name="generator" content="Docusaurus v3.5.2">'
            head += f'<meta name="docusaurus_version" content="{version}">' if version else ""
            for other, prefix in locales.items():
                head += f'<link rel="alternate" hreflang="{other}" href="{prefix}{path}">'
            items = "".join(f'<li><a href="{locale}/docs/{f}{leaf}">{v}</a>' for f, v in versions.items())
            menu = f'<nav class="navbar"><ul class="dropdown__menu">{items}</ul></nav>' if dropdown else ""
            links = ["intro", "a"] if version else [f"{locale}/docs/intro"]
            page = html("T", f"<p>{prose(locale + path)}</p>", links, head, language)
            site.route(locale + path, Reply(page.replace("<body>", f"<body>{menu}")))
