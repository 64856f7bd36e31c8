"""POST /scrape: one page, fetched now, through the same door as a crawl."""

import asyncio
import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from crawler import limits
from crawler.engine.plan.sources import checked_settings
from crawler.engine.scrape import Render, Scraped, Scraper
from crawler.errors import UsageError
from crawler.models import Refusal
from crawler.reasons import Reason
from crawler.serve.addresses import web_address
from crawler.serve.known_sources import Terms
from crawler.serve.parameters import check_name
from crawler.serve.readers import Library
from crawler.settings.fields import LOGIN_SETTINGS
from crawler.settings.layers import check_options
from crawler.wording import iso

_STATUS_OF = {
    **dict.fromkeys((Reason.ROBOTS, Reason.NOINDEX, Reason.NOAI, Reason.PRIVATE_ADDRESS), 403),
    Reason.FORGOTTEN: 410,
    **dict.fromkeys((Reason.SERVER_ERROR, Reason.CUT_OFF, Reason.UNREACHABLE, Reason.TLS), 502),
    **dict.fromkeys((Reason.ROBOTS_UNREADABLE, Reason.NO_EXIT, Reason.RENDER_FAILED), 502),
    Reason.THROTTLED: 503,
    Reason.TIMEOUT: 504,
}


class Scraping:
    """The endpoint that fetches a page on request. `scraper` must be open while it serves."""

    def __init__(self, library: Library, settings: dict[str, Any]) -> None:
        options = check_options(settings)
        checked_settings("https://localhost/", options)  # a mistake shows at the start, not in each answer
        self._terms = Terms(library, options)
        # A caller may name any site, so a login goes only to the corpus's own sources.
        anonymous = {name: value for name, value in settings.items() if name not in LOGIN_SETTINGS}
        self.scraper = Scraper((), self._terms, **anonymous)

    async def scrape(self, request: Request) -> JSONResponse:
        url, render = _arguments(await _json_body(request))
        try:
            scraped = await self._fetch(url, render)
        except Refusal as refusal:
            reason = refusal.failure.reason
            return JSONResponse({"error": str(refusal), "reason": reason}, _STATUS_OF.get(reason, 422))
        page = scraped.document.page
        return JSONResponse(
            {
                "url": scraped.url,
                "title": page.title,
                "markdown": page.markdown,
                "language": page.language,
                "fetched_at": iso(scraped.fetched_at),
                "content_hash": scraped.document.content_hash,
            }
        )

    async def _fetch(self, url: str, render: Render) -> Scraped:
        try:
            async with asyncio.timeout(limits.SCRAPE_SECONDS):
                scraped = await self.scraper.scrape(url, render)
        except TimeoutError:
            raise Refusal(Reason.THROTTLED, f"its turn did not come in {limits.SCRAPE_SECONDS} s") from None
        # A takedown may name the address that the page declares, and not the one that was asked for.
        await asyncio.to_thread(self._terms.source_of, scraped.url)
        return scraped


async def _json_body(request: Request) -> Any:
    # A form on another site cannot send this type.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send JSON, with the header Content-Type: application/json")
    body = b""
    async for piece in request.stream():
        body += piece
        if len(body) > limits.REQUEST_BYTES:
            raise HTTPException(413, f"the body is over {limits.REQUEST_BYTES:,} bytes")
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the body is not JSON: {error}") from None


def _arguments(body: Any) -> tuple[str, Render]:
    if not isinstance(body, dict) or not isinstance(body.get("url"), str):
        raise UsageError('the body must be an object such as {"url": "https://docs.example.com/"}')
    for name in body:
        check_name(name, ("url", "render"))
    render: Any = body.get("render")
    if isinstance(render, bool):
        render = "always" if render else "never"
    if render not in (None, "auto", "always", "never"):
        raise UsageError("render must be true, false, auto, always or never")
    return web_address(body["url"]), render
