"""What documentation generators emit. This table is the only place that knows one from another."""

from dataclasses import dataclass

from crawler.parse.html.tree import Node


@dataclass(frozen=True)
class Generator:
    name: str
    declared: str = ""  # found in <meta name=generator>, in lower case
    marks: str = ""  # classes and ids that only its pages have, for those that do not declare themselves
    content: tuple[str, ...] = ()  # the first selector that matches gives the content
    drop: str = ""  # furniture of its own
    title: str = ""  # the page's title, where that is not a heading element
    copies: str = ""  # markup of its search pages, indexes and source views


# fmt: off
GENERATORS = (
    Generator("Sphinx", "sphinx", ".sphinxsidebar .rst-content .bodywrapper .bd-article .toctree-l1 #documentation_options",
              ("[itemprop=articleBody]", "article.bd-article", "div.body", "article[role=main]", "#yui-main"),
              ".linenos",
              copies="#search-documentation, #search-results:empty, .genindextable, .genindex-jumpbox, "
              ".modindextable, .viewcode-block"),
    Generator("MkDocs", "mkdocs", ".md-content #mkdocs_search_modal",
              ("article.md-content__inner", "div[role=main]"),
              ".md-content__button, .md-source-file, .md-feedback, .md-tags",
              copies="[role=main] #mkdocs-search-results, #print-site-page"),
    Generator("Zensical", "zensical", "", ("article.md-content__inner",),
              ".md-content__button, .md-source-file, .md-feedback, .md-tags"),
    Generator("Docusaurus", "docusaurus", "#__docusaurus .docMainWrapper",
              (".theme-doc-markdown", ".docMainWrapper .post", "main article:only-of-type"),
              copies="[class^=searchQueryInput]"),
    Generator("VitePress", "vitepress", ".VPDoc", ("main .vp-doc",), "span.lang"),
    Generator("VuePress", "vuepress", ".theme-default-content",
              (".theme-default-content", ".theme-hope-content", "[vp-content]"), "div.line-numbers"),
    Generator("Starlight", "starlight", ".sl-markdown-content", ("h1#_top, .sl-markdown-content",)),
    Generator("Rspress", "rspress", ".rspress-doc", (".rspress-doc",)),
    Generator("Nextra", "", ".nextra-content .nextra-sidebar-container .nextra-sidebar .nextra-navbar",
              ("article main", "main")),
    Generator("Fumadocs", "", "#nd-page #nd-docs-layout", ("#nd-page article", "article")),
    Generator("Mintlify", "mintlify", ".mdx-content",
              ("#content-area > header, #content-area > .mdx-content", "#content-area"),
              ".eyebrow, #page-context-menu, #pagination"),
    Generator("GitBook", "gitbook", ".book-summary", ("section.markdown-section", "main > header, main > header + div")),
    Generator("HonKit", "honkit", "", ("section.markdown-section",)),
    Generator("Fern", "buildwithfern", ".fern-prose #fern-header", ("main article", "article"),
              ".fern-page-actions"),
    Generator("ReadMe", "", ".rm-Article .rm-Guides", ("#content-head, .rm-Article .markdown-body",)),
    Generator("Antora", "antora", "", ("article.doc",), ".source-toolbox"),
    Generator("mdBook", "mdbook", "#mdbook-content #menu-bar-hover-placeholder #sidebar-resize-handle", ("main",),
              copies="main > div[style*='break-before']"),
    Generator("Docsy", "", ".td-content", (".td-content",),
              ".td-content > .text-muted.mt-5, .article-meta, .feedback--title, .feedback--response",
              copies=".td-content > .pageinfo.d-print-none a[onclick*=print]"),
    Generator("Hugo Book", "", ".book-page", ("article.markdown", "article.book-article")),
    Generator("Hugo Relearn", "relearn", "#R-body-inner #body-inner", ("#R-body-inner article", "#body-inner")),
    Generator("Just the Docs", "", ".main-content-wrap", ("#main-content > main", "#main-content"),
              "main > h2.text-delta:not([id]) + ul:not(:only-of-type), h2.text-delta:not([id])"),
    Generator("Docsify", "", ".markdown-section", ("article.markdown-section",)),
    Generator("Quarto", "quarto", "", ("main",)),
    Generator("pkgdown", "", ".template-reference-topic .template-article", ("main", "div.contents"), ".dont-index"),
    Generator("Documenter", "", "#documenter", ("article#documenter-page",), ".docs-sourcelink"),
    Generator("DocFX", "docfx", "#_content", ("article",), ".mobile-hide, .header-action"),
    Generator("Doxygen", "doxygen", "", (".headertitle .title, div.contents",),
              ".ingroups, .dynheader, a[href='#details'], tr.inherit_header, tr.inherit, .levels",
              copies="div.contents > div.fragment:only-of-type a[name=l00001], div.contents > .qindex",
              title=".headertitle .title"),
    Generator("Javadoc", "javadoc", ".topNav .top-nav", ("main", "div.header, div.contentContainer"),
              ".table-tabs, .header > .sub-title",
              copies="body.source-page, body.index-page, body.search-page, body.class-use-page"),
    Generator("rustdoc", "rustdoc", "", ("#main-content", "#main"),
              ".out-of-band, .sub-heading, a.src, .rightside, summary.hideme, a.anchor, rustdoc-toolbar",
              copies="body.src, body.source"),
    Generator("TypeDoc", "", ".tsd-page-toolbar", (".col-content",), ".tsd-anchor-icon"),
    Generator("ExDoc", "exdoc", "", ("#content",), ".icon-action, .detail-link, .bottom-actions"),
    Generator("Haddock", "", "#package-header", ("#content",), "#synopsis, a.link, a.selflink"),
    Generator("RDoc", "", "#project-navigation", ("main",), ".method-source-code, .method-click-advice"),
    Generator("YARD", "", "#search_frame", ("#content",), "table.source_code"),
    Generator("gtk-doc", "gtk-doc", "", ("body",), "table.navigation, div.footer, .gallery_image"),
    Generator("gi-docgen", "gi-docgen", "", ("#main",)),
    Generator("DocBook", "docbook", ".navheader", (),
              "div.navheader, div.navfooter"),
    Generator("Asciidoctor", "asciidoc", "", ("body > #header, body > #content, body > #footnotes",)),
    Generator("Texinfo", "texi", "", ("body",), "div.header, div.nav-panel, table.header, table.nav-panel"),
    Generator("Texinfo", "makeinfo", "", ("body",), "div.header, div.node > p, div.node > hr"),
    Generator("LaTeX2HTML", "latex2html", "", ("body",), "div.navigation, address"),
    Generator("Pod", "", "#___top .pod", (), "ul#index, .indexgroup"),
    Generator("Node.js doctool", "", "#apicontent", ("#apicontent",), "a.mark"),
    Generator("Apache XSLT", "", "#quickview #manual-page", ("#page-content",),
              "#quickview, .toplang, div.top"),
    Generator("MediaWiki", "mediawiki", "", ("#firstHeading, #mw-content-text",),
              ".navbox, .noprint, .printfooter, .t-navbar, .editsection"),
    Generator("Confluence", "", "#com-atlassian-confluence", ("#title-text, #main-content",)),
    Generator("Zendesk", "", ".article-votes .article-relatives", ("h1.article-title, .article-body",)),
    Generator("Intercom", "", ".intercom-force-break", ("article",), ".intercom-reaction-picker"),
    Generator("Help Scout", "", "#fullArticle", ("#fullArticle",), ".printArticle"),
    Generator("MadCap Flare", "", "#mc-main-content", ("#mc-main-content",)),
)
# fmt: on

_BY_MARK = {mark: generator for generator in GENERATORS for mark in generator.marks.split()}
_ANY_MARK = ",".join(_BY_MARK)


def recognise(root: Node, declared: str) -> Generator | None:
    if declared:
        for generator in GENERATORS:
            if generator.declared and generator.declared in declared:
                return generator
    marked = root.css_first(_ANY_MARK)
    if marked is None:
        return None
    names = [f"#{marked.id}", *(f".{name}" for name in marked.attrs.sget("class").split())]
    return next((_BY_MARK[name] for name in names if name in _BY_MARK), None)
