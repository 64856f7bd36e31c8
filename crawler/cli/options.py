"""The options that stand for settings. None has a default here, so that an absent one changes nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def _value(name: str, metavar: str, text: str, *target: str, multiple: bool = False) -> Callable[[F], F]:
    return click.option(name, *target, metavar=metavar, help=text, multiple=multiple)


def _choice(name: str, choices: str, text: str) -> Callable[[F], F]:
    return click.option(name, type=click.Choice(choices.split()), help=text)


def _switch(name: str, text: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, default=None, help=text)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


request_options = together(
    _value("--rate", "N", "Requests a second for each host.  [default: 1]"),
    _value("--timeout", "TIME", "The whole deadline of one request.  [default: 30s]"),
    _value("--user-agent", "NAME/1.0", "The product that robots.txt groups are matched against."),
    _value("--contact", "URL_OR_MAIL", "How operators can reach you; appended to the User-Agent."),
    _value("--proxy", "URL", "An HTTP, HTTPS or SOCKS5 exit. Repeatable.", multiple=True),
    _value("--proxy-file", "FILE", "A list of exits, one on each line."),
    _value("--country", "CC", "See sites from this country, through an exit. Repeatable.", multiple=True),
    _choice("--rotate", "host request", "Keep one exit for each host, or change with each request."),
    _value(
        "--header", "'NAME: VALUE'", "Sent to the seed's origin only. Repeatable.", "headers", multiple=True
    ),
    _value("--basic-auth", "USER:PASSWORD", "Sent to the seed's origin only."),
    _value("--cookie", "NAME=VALUE", "Sent to the seed's origin only. Repeatable.", "cookies", multiple=True),
    _value(
        "--allow-host",
        "HOST",
        "Let this host have a private address. Repeatable.",
        "allow_hosts",
        multiple=True,
    ),
    _value("--ca-file", "FILE", "Also trust the certificate authorities in this PEM file."),
    _value("--chromium", "PATH", "The browser to render with, if it is not on PATH."),
)

scope_options = together(
    _value("--include", "GLOB", "Also crawl the URLs that match. Repeatable.", multiple=True),
    _value("--exclude", "GLOB", "Never crawl the URLs that match. Repeatable.", multiple=True),
    _value(
        "--lang", "LANG", "Translations to keep, such as en,de or all.  [default: the seed's]", multiple=True
    ),
    _value(
        "--versions",
        "LIST",
        "Versions to keep, such as 2.0,3.0 or all.  [default: the seed's]",
        multiple=True,
    ),
    _switch("--follow-links", "Go beyond the pages that a sitemap or llms.txt seed lists."),
    _value(
        "--ttl", "TIME", "How old a page may get: a TIME, or prices, news, catalog or docs.  [default: 7d]"
    ),
    _value(
        "--ttl-override", "GLOB=TIME", "Another TTL for the URLs that match.", "ttl_overrides", multiple=True
    ),
    click.option(
        "--prefer-markdown/--prefer-html", default=None, help="Take a site's own Markdown.  [default: yes]"
    ),
)

reading_options = together(
    _choice("--render", "auto always never", "When to use a browser.  [default: auto, for empty shells]"),
    _value("--accept-language", "LANGS", "The Accept-Language header."),
    _switch("--ignore-page-signals", "Ignore noindex, nofollow and noai, on a site that you own."),
    _value("--content-selector", "CSS", "Where a page's content is, if it is not found."),
    _value(
        "--remove-selector",
        "CSS",
        "What to drop from the content. Repeatable.",
        "remove_selectors",
        multiple=True,
    ),
    _value(
        "--redact",
        "PATTERN",
        "A regular expression, or email, to remove from pages. Repeatable.",
        multiple=True,
    ),
)

chunk_options = together(
    _value("--chunk-tokens", "N", "The most tokens in a chunk.  [default: 512]"),
    _value("--overlap", "N", "Tokens that a chunk repeats from the one before.  [default: 0]"),
    _value("--tokenizer", "NAME", "A tiktoken encoding or a Hugging Face tokenizer.  [default: o200k_base]"),
    _choice(
        "--chunk-links", "outside all none", "Which links keep their target in chunks.  [default: outside]"
    ),
)

cluster_option: Callable[[Any], Any] = _value(
    "--cluster", "ADDRESS", "Send the CPU work to this Dask scheduler."
)
