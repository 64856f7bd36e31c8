"""A model behind an OpenAI-compatible `POST /embeddings`."""

import os
import re
from collections.abc import Sequence
from threading import Event
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

import httpx
import numpy as np

from crawler.errors import CrawlerError, UsageError
from crawler.parse.chunking.tokens import token_counter
from crawler.search.model import Model, Rejected
from crawler.search.packing import Matrix, unit_length

KEY_VARIABLE = "CRAWLER_EMBED_KEY"
WINDOW = 1024  # a usual chunk and its headings in one input
_ABOUT_THE_INPUT = {400, 413, 422}
_SECRET_PARAMETER = re.compile(r"key|token|secret|password|^sig|^code$", re.IGNORECASE)
_PASSING = {408, 429, 500, 502, 503, 504, 529}


class _Patience(NamedTuple):
    timeout: float
    pauses: tuple[float, ...]  # before each retry, unless the server names its own
    longest_pause: float


_PATIENT = _Patience(120, (0.5, 1, 2, 4, 8, 16), 120)
_HURRIED = _Patience(10, (0,), 1)


def embeddings_url(endpoint: str) -> str:
    """Takes the base URL that OpenAI's clients take, or the whole one."""
    try:
        url = httpx.URL(endpoint.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError("--endpoint must be an http(s) URL, such as http://localhost:11434/v1")
    if url.userinfo or any(_SECRET_PARAMETER.search(name) for name in url.params):
        raise UsageError(f"--endpoint is stored in the database: put the key in {KEY_VARIABLE} instead")
    parts = urlsplit(str(url))
    return urlunsplit(parts._replace(path=parts.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"))


class EndpointEncoder:
    def __init__(self, model: Model) -> None:
        self._name = model.name
        self._url = model.endpoint or ""
        self._client = httpx.Client()
        self.count = token_counter(model.tokenizer or "")

    def encode_query(self, texts: Sequence[str]) -> Matrix:
        """Someone is waiting, so this tries only twice, and briefly."""
        return self._encode(texts, _HURRIED, Event())

    def encode(self, texts: Sequence[str], stop: Event | None = None) -> Matrix:
        """Setting `stop` ends the retries."""
        return self._encode(texts, _PATIENT, stop or Event())

    def _encode(self, texts: Sequence[str], patience: _Patience, stop: Event) -> Matrix:
        for retries, pause in enumerate([*patience.pauses, None]):
            try:
                response = self._post(texts, patience.timeout)
                # Some servers answer 500 to an input that is too long. A short one shows if they are up.
                if response.status_code == 500 and retries and self._post(["a"], patience.timeout).is_success:
                    raise Rejected(self._complaint(response))
            except httpx.HTTPError as error:
                problem, asked = f"cannot reach {self._url}: {type(error).__name__}", None
            else:
                if response.status_code not in _PASSING:
                    return self._read(response, len(texts))
                problem, asked = self._complaint(response), _retry_after(response)
            if (
                pause is None
                or (asked or 0) > patience.longest_pause
                or stop.wait(pause if asked is None else asked)
            ):
                break
        raise CrawlerError(problem)

    def _post(self, texts: Sequence[str], timeout: float) -> httpx.Response:
        headers = {"Authorization": f"Bearer {key}"} if (key := self._key()) else {}
        body = {"model": self._name, "input": list(texts)}
        return self._client.post(self._url, json=body, headers=headers, timeout=timeout)

    def _key(self) -> str:
        # The URL comes from the database, which may be someone else's: OpenAI's key goes to OpenAI alone.
        at_openai = self._url.startswith("https://api.openai.com/")
        key = os.environ.get(KEY_VARIABLE) or (os.environ.get("OPENAI_API_KEY", "") if at_openai else "")
        if not (key.isascii() and key.strip().isprintable()):
            raise UsageError("the embedding key holds a character that cannot go in a header")
        return key.strip()

    def _read(self, response: httpx.Response, count: int) -> Matrix:
        if response.status_code in _ABOUT_THE_INPUT:
            raise Rejected(self._complaint(response))
        if not response.is_success:
            hint = f" (the key is read from {KEY_VARIABLE})" if response.status_code in (401, 403) else ""
            raise CrawlerError(self._complaint(response) + hint)
        try:
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CrawlerError(f"{self._url} did not answer with embeddings in OpenAI's format") from error
        if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
            raise CrawlerError(f"{self._url} did not answer with one vector of numbers for each input")
        return unit_length(vectors)

    def _complaint(self, response: httpx.Response) -> str:
        said = response.text.replace(key, "***") if (key := self._key()) else response.text
        shown = "".join(filter(str.isprintable, " ".join(said[:1000].split())))[:200]
        return f"{self._url} answered {response.status_code}: {shown}"


def _retry_after(response: httpx.Response) -> float | None:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else None
