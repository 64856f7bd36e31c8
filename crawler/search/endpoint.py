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
from crawler.fetch.proxies.environment import proxy_variable
from crawler.fetch.replies import retry_after
from crawler.parse.chunking.tokens import token_counter
from crawler.search.model import Model, Rejected
from crawler.search.packing import Matrix, unit_length

KEY_VARIABLE = "CRAWLER_EMBED_KEY"
WINDOW = 1024  # a usual chunk and its headings in one input
_ABOUT_THE_INPUT = {400, 413, 422}
_SECRET_PARAMETER = re.compile(r"key|token|secret|password|^sig|^code$", re.IGNORECASE)
_TRANSIENT = {408, 429, 500, 502, 503, 504, 529}
_FIRST_PAUSE, _LONGEST_OWN_PAUSE = 0.5, 16.0


class _Patience(NamedTuple):
    """How long a request goes on trying. All times are in seconds."""

    timeout: float
    retries: int
    longest_pause: float  # that the server may ask for
    quota_wait: float  # after a 429 it goes on past its retries, until no request has passed for this long


# Most quotas are for a minute, and some count the refused requests too.
_PATIENT = _Patience(timeout=120, retries=6, longest_pause=120, quota_wait=150)
_HURRIED = _Patience(timeout=10, retries=1, longest_pause=1, quota_wait=0)


class _Setback(NamedTuple):
    """A failed request that is worth another try."""

    problem: str
    asked_pause: float | None = None
    is_quota: bool = False


def embeddings_url(endpoint: str) -> str:
    """Make the address to post to, from the base URL that OpenAI's clients take or from the whole one."""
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
    """An encoder that asks a server. Several threads may share it."""

    def __init__(self, model: Model) -> None:
        self._name = model.name
        self._url = model.endpoint or ""
        self._client = _client_for(httpx.URL(self._url))
        self._successes = 0  # of all threads
        self.count = token_counter(model.tokenizer or "")

    def encode_query(self, texts: Sequence[str]) -> Matrix:
        """Encode for someone who is waiting: try only twice, and briefly."""
        return self._encode(texts, _HURRIED, Event())

    def encode(self, texts: Sequence[str], stop: Event | None = None) -> Matrix:
        """Encode passages. Setting `stop` ends the retries."""
        return self._encode(texts, _PATIENT, stop or Event())

    def _encode(self, texts: Sequence[str], patience: _Patience, stop: Event) -> Matrix:
        successes, starved_for, pause = self._successes, 0.0, _FIRST_PAUSE
        retries = 0
        while True:
            answer = self._attempt(texts, patience.timeout, is_retry=retries > 0)
            if not isinstance(answer, _Setback):
                self._successes += 1
                return answer
            if successes != self._successes:  # the quota does renew, and other threads were quicker
                successes, starved_for = self._successes, 0.0
            awaits_quota = answer.is_quota and starved_for < patience.quota_wait
            wait = pause if answer.asked_pause is None else max(answer.asked_pause, 0)
            has_retries = retries < patience.retries
            may_go_on = (has_retries or awaits_quota) and wait <= patience.longest_pause
            if not may_go_on or stop.wait(wait if has_retries else max(wait, pause)):
                raise CrawlerError(answer.problem)
            retries += 1
            starved_for += max(wait, pause)
            pause = min(2 * pause, _LONGEST_OWN_PAUSE)

    def _attempt(self, texts: Sequence[str], timeout: float, is_retry: bool) -> Matrix | _Setback:
        try:
            response = self._post(texts, timeout)
            # Some servers answer 500 to an input that is too long. A short one shows if they are up.
            if response.status_code == 500 and is_retry and self._post(["a"], timeout).is_success:
                raise Rejected(self._complaint(response))
        except httpx.HTTPError as error:
            return _Setback(f"cannot reach {self._url}: {type(error).__name__}")
        if response.status_code not in _TRANSIENT:
            return self._read(response, len(texts))
        return _Setback(self._complaint(response), retry_after(response.headers), response.status_code == 429)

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

    def _read(self, response: httpx.Response, expected: int) -> Matrix:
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
        if (
            vectors.ndim != 2
            or len(vectors) != expected
            or not vectors.size
            or not np.isfinite(vectors).all()
        ):
            raise CrawlerError(f"{self._url} did not answer with one vector of numbers for each input")
        return unit_length(vectors)

    def _complaint(self, response: httpx.Response) -> str:
        said = response.text.replace(key, "***") if (key := self._key()) else response.text
        shown = "".join(filter(str.isprintable, " ".join(said[:1000].split())))[:200]
        return f"{self._url} answered {response.status_code}: {shown}"


def _client_for(url: httpx.URL) -> httpx.Client:
    """Make a client that goes through the environment's proxy, if one applies to this address.

    httpx is given its transport, because its own reading of NO_PROXY fails on a network such as fd00::/8.
    """
    secure = url.scheme == "https"
    variable = proxy_variable(secure, url.host, url.port or (443 if secure else 80))
    if variable is None:
        return httpx.Client(transport=httpx.HTTPTransport())
    proxy = variable.value if "://" in variable.value else f"http://{variable.value}"
    try:
        return httpx.Client(transport=httpx.HTTPTransport(proxy=proxy))
    except (ValueError, ImportError, httpx.InvalidURL):  # the error would show the proxy's password
        raise UsageError(
            f"{variable.name} does not name a proxy that the endpoint can be reached by"
        ) from None
