"""MCP tools. They only read, and fetch no page. Their docstrings are what the assistant sees."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from crawler.errors import CrawlerError
from crawler.parse.chunking.tokens import token_counter
from crawler.search.hits import cited_context
from crawler.serve.addresses import fragment_of
from crawler.serve.excerpt import Reader
from crawler.serve.lookup import find_page, list_pages, outline_of, page_filters
from crawler.serve.readers import Library
from crawler.store.database import read_chunking
from crawler.store.status import SourceStatus
from crawler.wording import count, span

_SOURCES_SHOWN = 100

Budget = Annotated[int, Field(ge=1, le=100_000, description="The most tokens in the answer.")]
Sources = Annotated[
    str | list[str] | None, Field(description="Only this source or these, as list_sources names them.")
]
Version = Annotated[str | None, Field(description="Only pages of this version. 3.2 also covers 3.2.4.")]
Country = Annotated[str | None, Field(description="Only pages as seen from this country, such as de.")]
Mode = Annotated[
    Literal["keyword", "vector", "hybrid"] | None,
    Field(description="Match by words, by meaning or by both. The default is the best that the corpus has."),
]


class Tools:
    """What an assistant can ask of one corpus."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def search(
        self,
        query: Annotated[str, Field(description="A question, keywords, an identifier or an error message.")],
        k: Annotated[int, Field(ge=1, le=50, description="The most passages.")] = 8,
        max_tokens: Budget = 3000,
        source: Sources = None,
        version: Version = None,
        mode: Mode = None,
        url_prefix: Annotated[str | None, Field(description="Only pages whose URL starts with this.")] = None,
        language: Annotated[str | None, Field(description="Only pages in this language, such as en.")] = None,
        country: Country = None,
    ) -> str:
        """Find the passages of the documentation that best answer a query, each with its URL and date.

        The answer starts with "Weak match" when the documentation seems not to cover the query.
        """
        filters = {"version": version, "url_prefix": url_prefix, "language": language, "country": country}
        with explaining():
            found = self._library.search(query, k, mode, source=_names(source), **filters)
            with self._library.reading() as corpus:
                tokenizer = read_chunking(corpus.connection).tokenizer
        notice = f"{found.notice}\n\n" if found.notice else ""
        if not found.hits:
            return f"{notice}No passage matches. Try other words, or fewer filters."
        passages = cited_context(found.hits, max_tokens - token_counter(tokenizer)(notice), tokenizer)
        return notice + passages if passages else "No passage fits; raise max_tokens."

    def read_page(
        self,
        url: Annotated[str, Field(description="The page. With a #fragment, only the part that it leads to.")],
        section: Annotated[
            str | None, Field(description='A heading, a path such as "A > B", or the name of a definition.')
        ] = None,
        max_tokens: Budget = 4000,
        offset: Annotated[int | None, Field(description="Where to go on, as a cut answer says.")] = None,
        source: Sources = None,
        country: Country = None,
    ) -> str:
        """Read a stored page, one section or one definition in it, as Markdown within a token budget."""
        with explaining(), self._library.reading() as corpus:
            page = find_page(corpus, url, _names(source), country or None)
            tokens = token_counter(read_chunking(corpus.connection).tokenizer)
            reader = Reader(page, outline_of(corpus, page), tokens)
            return reader.read(section, fragment_of(url), offset or None, max_tokens)

    def list_sources(
        self, containing: Annotated[str, Field(description="Only sources whose name or URL holds this.")] = ""
    ) -> str:
        """List the sites in the corpus, with their size, versions and age, the largest first."""
        with explaining(), self._library.reading() as corpus:
            found = [one for one in corpus.status() if containing.lower() in f"{one.name} {one.seed}".lower()]
            versions = self._library.choices().versions_of
        largest = sorted(found, key=lambda one: -one.pages)[:_SOURCES_SHOWN]
        lines = [_source_line(one, versions.get(one.name, [])) for one in largest]
        if len(found) > len(lines):
            lines.append(f"and {len(found) - len(lines):,} more; narrow the list with `containing`")
        return "\n".join(lines) or "No source matches."

    def list_pages(
        self,
        source: Sources = None,
        containing: Annotated[str, Field(description="Only pages whose title or URL holds this.")] = "",
        version: Version = None,
        country: Country = None,
        limit: Annotated[int, Field(ge=1, le=500, description="The most pages.")] = 100,
        after: Annotated[int, Field(ge=0, lt=2**63, description="Where to go on, as a cut answer says.")] = 0,
    ) -> str:
        """List a source's pages, each with its title, URL and size, to see what it covers."""
        with explaining(), self._library.reading() as corpus:
            filters = page_filters(corpus, _names(source), country, version)
            pages, following = list_pages(corpus, filters, after, limit, containing)
        lines = [_page_line(page) for page in pages]
        if following:
            lines.append(f"[There are more. To go on, repeat the call with after={following}.]")
        return "\n".join(lines) or "No page matches."


def _names(source: str | list[str] | None) -> list[str]:
    """Assistants often send an empty string for an argument that they mean to leave out."""
    names = source if isinstance(source, list) else [source]
    return [name for name in names if name]


def _source_line(source: SourceStatus, versions: list[str]) -> str:
    facts = [count(source.pages, "page")]
    if versions:
        facts.append(f"version {' or '.join(versions)}")
    if source.age is not None:
        facts.append(f"at most {span(source.age)} old")
    if source.countries:
        facts.append(f"from {', '.join(source.countries)}")
    return f"- {source.name}: {', '.join(facts)} ({source.seed})"


def _page_line(page: dict[str, Any]) -> str:
    facts = [count(page["chunk_tokens"], "token")]
    if page["version"]:
        facts.append(f"version {page['version']}")
    if page["country"]:
        facts.append(f"from {page['country']}")
    return f"- {' '.join(page['title'].split()) or 'Untitled'}: {page['url']} ({', '.join(facts)})"


@contextmanager
def explaining() -> Iterator[None]:
    """Pass our errors on to the assistant. The SDK hides the message of any error but its own."""
    try:
        yield
    except CrawlerError as error:
        raise ToolError(str(error)) from error
