"""extract: one page to Markdown. Nothing is stored."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler import limits
from crawler.cli import options
from crawler.cli.shared import db_option, plain
from crawler.errors import CrawlerError, UsageError

if TYPE_CHECKING:
    from crawler.engine.lane import Source
    from crawler.models import Document, Page


@click.command()
@click.argument("page", metavar="FILE|URL")
@click.option("--chunks", "show_chunks", is_flag=True, help="Print the chunks, as JSON Lines.")
@click.option("--stats", is_flag=True, help="Print token counts and chunk sizes.")
@click.option("--url", "base_url", metavar="URL", help="Where a FILE came from, to make its links absolute.")
@click.option("--source", "source_name", metavar="NAME", help="Use this source's selectors, login and proxy.")
@db_option
@options.chunk_options
@options.reading_options
@options.request_options
def extract(
    page: str,
    show_chunks: bool,
    stats: bool,
    base_url: str | None,
    source_name: str | None,
    db: Path,
    **settings: Any,
) -> None:
    """Print one page as Markdown. FILE may be - for standard input."""
    from crawler import urls
    from crawler.models import Refusal

    page = urls.local_path(page) if urls.is_file(page) else page
    source = _source(db, source_name, settings) if source_name else None
    try:
        if page == "-" or Path(page[:255]).exists() or not _looks_like_url(page):
            document, body = _from_file(page, base_url, settings, source)
        else:
            document, body = _from_url(page, settings, source)
    except Refusal as refusal:
        raise CrawlerError(f"{page.rpartition('@')[2]}: {refusal}") from None
    _warn_of_gaps(document.page)
    if stats:
        _show_stats(document, body, settings["tokenizer"])
    elif show_chunks:
        for chunk in document.chunks:
            row = {"url": document.page.url, "title": document.page.title, **asdict(chunk)}
            click.echo(json.dumps(row, ensure_ascii=False))
    else:
        markdown = document.page.markdown.rstrip("\n")
        click.echo(plain(markdown) if sys.stdout.isatty() else markdown, color=True)


def _source(db: Path, name: str, settings: dict[str, Any]) -> "Source":
    from crawler.engine.plan.sources import remembered_source
    from crawler.settings.layers import check_options

    return remembered_source(db, name, check_options(settings))


def _warn_of_gaps(page: "Page") -> None:
    if page.selector_matched is False:
        click.echo(
            "The content selector matches nothing here, so the content was found without it.", err=True
        )
    if page.incomplete and page.format == "html":
        click.echo("A part of this page is a placeholder that a script would fill.", err=True)
    if page.keeps_little:
        click.echo(f"About {page.text_kept:.0%} of this page's text was kept.", err=True)


def _looks_like_url(text: str) -> bool:
    first = text.partition("/")[0]
    is_file_name = first.lower().endswith(
        (".html", ".htm", ".md", ".mdx", ".txt", ".rst", ".pdf", ".json", ".yaml", ".yml")
    )
    return "://" in text or (not is_file_name and any(mark in first.strip(".") for mark in ".:"))


def _from_file(
    name: str, base_url: str | None, settings: dict[str, Any], source: "Source | None"
) -> tuple["Document", bytes]:
    from crawler.models import Chunking, Refusal
    from crawler.offline import extract as extract_page
    from crawler.parse.document import prepare
    from crawler.reasons import Reason
    from crawler.settings.layers import build_chunking, build_settings, check_options

    checked = check_options(settings)
    chunking = build_chunking(checked, Chunking())
    try:
        with click.open_file(name, "rb") as file:
            body = file.read(limits.PDF_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    if limits.is_too_large(body):
        raise Refusal(Reason.TOO_LARGE)
    url = base_url or ("" if name == "-" else Path(name).resolve().as_uri())
    reading = source.settings if source else build_settings(checked)
    page = extract_page(
        body, url, content_selector=reading.content_selector, remove_selectors=reading.remove_selectors
    )
    if page.defect:
        click.echo(f"A crawl would skip this page: {page.defect.advice}.", err=True)
    elif page.incomplete and page.format == "openapi":
        click.echo(
            "The other files that this refers to were not read. Give its URL to read them too.", err=True
        )
    return prepare(page, chunking, redact=reading.redact), body


def _from_url(url: str, settings: dict[str, Any], source: "Source | None") -> tuple["Document", bytes]:
    import asyncio

    from crawler import urls
    from crawler.engine.scrape import Scraper
    from crawler.seeds import parse_seed

    async def scrape() -> tuple["Document", bytes]:
        async with Scraper([urls.host(parse_seed(url).url)], **settings) as scraper:
            scraped = await scraper.scrape(url, source=source)
        return scraped.document, scraped.body

    return asyncio.run(scrape())


def _show_stats(document: "Document", body: bytes, tokenizer: str | None) -> None:
    from crawler.decoding import to_text
    from crawler.models import Chunking
    from crawler.parse.chunking.tokens import token_counter
    from crawler.parse.markdown.plain import plain_text

    count, page = token_counter(tokenizer or Chunking().tokenizer), document.page
    texts = {"HTML": to_text(body)} if page.format == "html" else {}
    texts |= {"Markdown": page.markdown, "Plain text": plain_text(page.markdown)}
    counts = {name: count(text) for name, text in texts.items()}
    for name, tokens in counts.items():
        share = (
            f"  {tokens / counts['HTML']:.0%} of the HTML" if name != "HTML" and counts.get("HTML") else ""
        )
        click.echo(f"{name:<11}{tokens:>9,} tokens{share}")
    sizes = sorted(chunk.tokens for chunk in document.chunks)
    spread = f" of {sizes[0]} to {sizes[-1]} tokens, median {sizes[len(sizes) // 2]}" if sizes else ""
    click.echo(f"{'Chunks':<11}{len(sizes):>9,}{spread}")
