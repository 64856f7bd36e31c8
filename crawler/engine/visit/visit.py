"""One URL's work, from its orders to its outcome."""

import re
from collections.abc import Callable

from crawler.engine.outcome import Outcome
from crawler.engine.visit.fetcher import Fetcher
from crawler.engine.visit.orders import Orders
from crawler.engine.visit.reader import Reader
from crawler.engine.visit.twins import PageReader
from crawler.engine.workers.jobs import Expected
from crawler.models import Document, Failure, Response
from crawler.reasons import Reason
from crawler.store.rows import Provenance

_SURE_LISTING = re.compile(r"/(?:[\w-]*sitemap[\w-]*\.xml(?:\.gz)?|llms\.txt)$")


async def visit(fetcher: Fetcher, orders: Orders, answered: Callable[[Response], None]) -> Outcome:
    """Read a URL that robots.txt allows. `answered` hears of each good response as it arrives."""
    reader = Reader(fetcher, orders, answered)
    if orders.expected is Expected.LISTING:
        known = orders.known or Provenance()
        return (await reader.read(orders.url, Expected.LISTING, known.validators)).outcome()
    outcome = await PageReader(reader, orders).outcome()
    is_html = isinstance(outcome.result, Document) and outcome.result.page.format == "html"
    if is_html and orders.expected is Expected.PAGE_OR_LISTING and _SURE_LISTING.search(orders.url):
        return Outcome(Failure(Reason.NOT_A_LISTING, "the site answered with an HTML page"))
    return outcome
