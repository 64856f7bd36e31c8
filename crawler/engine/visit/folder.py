"""One file of a local folder, from its orders to its outcome. Nothing here can send a request."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace

from crawler import limits
from crawler.engine.citing import stand_in
from crawler.engine.lane import LocalFolder
from crawler.engine.outcome import UNCHANGED, Outcome
from crawler.engine.visit.orders import Orders
from crawler.engine.visit.reader import reading_of, work
from crawler.engine.workers.jobs import Expected, Parsed, parse_with_files
from crawler.fetch.folder import validator_of
from crawler.models import Failure, FilesNeeded, Response
from crawler.reasons import Reason
from crawler.scope.folder import media_type
from crawler.store.rows import Provenance, UrlRow, Validators

_DECLARES_SPEC = re.compile(rb"""(?:openapi|swagger)["']?\s*:""")
_DATA_TYPES = ("application/json", "application/yaml")


class FileVisit:
    """Reads one file, and the others in its folder that it is made from."""

    def __init__(self, folder: LocalFolder, executor: Executor, orders: Orders) -> None:
        self._folder, self._executor, self._orders = folder, executor, orders
        self._stamps: dict[str, str] = {}
        self._others: dict[str, Response | Failure] = {}
        self._other_bytes = 0

    async def outcome(self, row: UrlRow, answered: Callable[[Response], None]) -> Outcome:
        """A failure has validators too, so that its file is left alone until it changes."""
        if self._orders.known and not row.reason and self._folder.disk.is_unchanged(row.etag):
            return Outcome(UNCHANGED)
        parsed: Parsed | Response = await asyncio.to_thread(self._read, row.file)
        if isinstance(parsed, Response):
            answered(parsed)
            parsed = await self._parse(parsed)
        reading = reading_of(row.url, parsed, None)
        result = reading.result
        if isinstance(result, Failure):
            result = replace(result, detail=self._folder.citing.text(result.detail))
        if reading.reason is Reason.NEEDS_BROWSER:
            result = Failure(Reason.EMPTY, "scripts build its content, and a folder's scripts are never run")
        return Outcome(result, reading.page, Provenance(validators=Validators(validator_of(self._stamps))))

    async def _parse(self, response: Response) -> Parsed:
        if _is_huge_data(response):
            return Failure(Reason.NOT_TEXT, response.headers["content-type"])
        terms = (response, self._orders.extraction, Expected.PAGE, False, "", self._others)
        while isinstance(parsed := await work(self._executor, parse_with_files, *terms), FilesNeeded):
            for address in parsed.addresses:
                self._others[address] = await asyncio.to_thread(self._read_other, address)
        return parsed

    def _read(self, file: str) -> Response | Failure:
        # The stamp comes first, so that a change during the reading shows at the next refresh.
        self._stamps[file] = self._folder.disk.stamp(file)
        body = self._folder.disk.read(file)
        if isinstance(body, Failure):
            return body
        return Response(stand_in(file), 200, {"content-type": media_type(file)}, body)

    def _read_other(self, address: str) -> Response | Failure:
        citing = self._folder.citing
        if (file := citing.file_at(address)) is None:
            return Failure(Reason.OUTSIDE_FOLDER, "it is not in the folder")
        if self._folder.scope.skip_reason(file, citing.address(file)) is Reason.EXCLUDED:
            return Failure(Reason.EXCLUDED)
        if len(self._others) >= limits.SPEC_FILES or self._other_bytes > limits.PAGE_BYTES:
            return Failure(Reason.TOO_LARGE, "the page's other files are past their limit")
        reply = self._read(file)
        if isinstance(reply, Failure):
            return reply
        self._other_bytes += len(reply.body)
        return Failure(Reason.TOO_LARGE) if limits.is_too_large(reply.body) else reply


def _is_huge_data(response: Response) -> bool:
    """Whether it is JSON or YAML past the limit that is no specification, such as a site's search index."""
    is_data = response.headers["content-type"] in _DATA_TYPES
    return is_data and limits.is_too_large(response.body) and not _DECLARES_SPEC.search(response.body)
