"""The web service: its routes, its errors and its socket."""

import socket
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from crawler.errors import CrawlerError, UsageError
from crawler.serve.access import Gate, is_loopback
from crawler.serve.api import Api
from crawler.serve.lookup import NoSuchPage
from crawler.serve.mcp import ToolServer
from crawler.serve.pages import Pages
from crawler.serve.readers import Library
from crawler.serve.scraping import Scraping

_ROUTES = "GET /status, /search, /pages, /page, /urls, /diff and /changes, POST /scrape, and MCP at /mcp"
# A search that waits for a stalled embedding endpoint holds a thread, so there are far more than cores.
_THREADS = 200
_SHUTDOWN_SECONDS = 3
_EXPECTED = (HTTPException, ClientDisconnect, CrawlerError, sqlite3.DatabaseError)


@dataclass(frozen=True)
class Access:
    """Where the service listens, and what a request must carry."""

    host: str
    port: int
    token: str | None
    names: Sequence[str]

    def __post_init__(self) -> None:
        if self.token == "":
            raise UsageError("the token is empty, which would let anyone in; give a secret, or leave it out")
        if not self.token and not is_loopback(self.host):
            raise UsageError(
                f"others can reach {self.host}, so it needs a secret: set CRAWLER_TOKEN or --token"
            )
        if not self.token and self.names:
            raise UsageError(
                "--server-name lets others in, so it needs a secret: set CRAWLER_TOKEN or --token"
            )


def run(db: Path, access: Access, settings: dict[str, Any], announce: Callable[[str], None]) -> None:
    with closing(Library(db)) as library:
        server = build_server(library, access, settings)
        with _listen(access) as listener:
            host = f"[{access.host}]" if ":" in access.host else access.host
            announce(f"http://{host}:{listener.getsockname()[1]}/")
            server.run([listener])


def build_server(library: Library, access: Access, settings: dict[str, Any]) -> uvicorn.Server:
    config = uvicorn.Config(
        Gate(_application(library, settings), [access.host, *access.names], access.token),
        loop="asyncio",  # the loop that a crawl runs on; uvicorn would take uvloop where it is installed
        log_level="warning",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def _listen(access: Access) -> socket.socket:
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        return socket.create_server((access.host, access.port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        place = f"{access.host} port {access.port}"
        raise CrawlerError(
            f"cannot listen on {place}: {cause}; choose another with --host or --port"
        ) from error


def _application(library: Library, settings: dict[str, Any]) -> Starlette:
    pages, scraping, tools = Pages(library), Scraping(library, settings), ToolServer(library)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = _THREADS
        async with scraping.scraper, tools.session_manager.run():
            yield

    def on_error(request: Request, error: Exception) -> Response:
        status, message = _explained(error)
        if request.url.path == "/" or request.url.path.startswith("/ui/"):
            return pages.show("error.html", status, message=message, typed=request.query_params.get("url"))
        fates = {"fates": [asdict(fate) for fate in error.fates]} if isinstance(error, NoSuchPage) else {}
        return JSONResponse({"error": message, **fates}, status, getattr(error, "headers", None))

    scrape = Route("/scrape", scraping.scrape, methods=["POST"])
    return Starlette(
        routes=[*pages.routes(), *Api(library).routes(), scrape, *tools.routes()],
        exception_handlers=dict.fromkeys(_EXPECTED, on_error),
        lifespan=lifespan,
    )


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        hint = f"; the API has {_ROUTES}" if error.status_code in (404, 405) else ""
        return error.status_code, error.detail + hint
    if isinstance(error, NoSuchPage):
        return 404, str(error)
    return 400 if isinstance(error, UsageError) else 503, str(error)
