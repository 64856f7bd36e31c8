"""What the pages of a site have asked for in this run, so that the site is asked for each thing once."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from crawler import limits
from crawler.fetch.replies import status_failure
from crawler.inflate import decoded_body
from crawler.models import Failure, Refusal, Response
from crawler.reasons import Reason

Fetch = Callable[[str, Mapping[str, str]], Awaitable[Response | Failure]]

_CACHE_BYTES = 64 * limits.MIB
_ENTRY_BYTES = 2_000  # what an entry costs beside its body
_TRANSIENT = (Reason.THROTTLED, Reason.SERVER_ERROR, Reason.TIMEOUT, Reason.CUT_OFF, Reason.NO_EXIT)
_NO_CONTACT = (Reason.UNREACHABLE, Reason.ROBOTS_UNREADABLE, Reason.TLS)


def fault_of(answer: Response | Failure) -> Failure | None:
    """The failure that an answer is. A 404 or the like is none, since a page's scripts may expect it."""
    if isinstance(answer, Failure):
        return answer
    failure = status_failure(answer)
    return failure if failure and failure.reason in (*_TRANSIENT, Reason.BOT_WALL) else None


def is_transient(fault: Failure) -> bool:
    return fault.reason in _TRANSIENT or is_out_of_contact(fault)


def is_out_of_contact(fault: Failure) -> bool:
    return fault.reason in _NO_CONTACT


def inflated(answer: Response | Failure) -> Response | Failure:
    """The answer with its Content-Encoding undone."""
    if isinstance(answer, Failure):
        return answer
    try:
        body = decoded_body(answer, limits.PAGE_BYTES)
    except Refusal as refusal:
        if 200 <= answer.status < 300:
            return refusal.failure
        body = b""  # only the start of an error page is ever read
    headers = {name: value for name, value in answer.headers.items() if name != "content-encoding"}
    return replace(answer, headers=headers, body=body)


@dataclass
class _Download:
    task: "asyncio.Task[Response | Failure]"
    waiters: int = 0


class Assets:
    """A cache of scripts, styles and data. The least recently used goes first, so shared scripts stay."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Response | Failure] = OrderedDict()
        self._bytes = 0
        self._downloads: dict[Hashable, _Download] = {}

    async def get(
        self, site: Hashable, url: str, headers: Mapping[str, str], fetch: Fetch
    ) -> Response | Failure:
        """The answer, with its body inflated."""
        key = site, url, frozenset(headers.items())
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._downloads:
            self._downloads[key] = _Download(asyncio.create_task(self._download(key, url, headers, fetch)))
        download = self._downloads[key]
        download.waiters += 1
        try:
            return await asyncio.shield(download.task)
        finally:
            download.waiters -= 1
            if not download.waiters:
                download.task.cancel()
                del self._downloads[key]

    async def _download(
        self, key: Hashable, url: str, headers: Mapping[str, str], fetch: Fetch
    ) -> Response | Failure:
        answer = inflated(await fetch(url, headers))
        fault = fault_of(answer)
        if fault is None or not is_transient(fault):
            self._kept[key] = answer
            self._bytes += _size(answer)
            while self._bytes > _CACHE_BYTES:
                self._bytes -= _size(self._kept.popitem(last=False)[1])
        return answer


def _size(answer: Response | Failure) -> int:
    return _ENTRY_BYTES + (len(answer.body) if isinstance(answer, Response) else 0)
