"""Which proxy a request leaves by. A host keeps its exit until the exit itself fails.

A route with proxies or a country never goes direct, and never through another country.
"""

import hashlib
import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from crawler.errors import UsageError
from crawler.fetch.proxies.environment import proxy_variable
from crawler.fetch.proxies.proxy import Proxy
from crawler.models import Refusal, Route
from crawler.reasons import Reason

_FIRST_REST = 2.0
_LONGEST_REST = 120.0
_SILENCES_TOLERATED = 2
_SILENT_EXITS_TRIED = 3


class ExitDown(Exception):
    """The proxy failed, not the site."""


class ExitSilent(Refusal):
    """The proxy took the request and brought no answer, which may be its fault or the site's."""


@dataclass(eq=False)
class Exit:
    """One proxy for one country, and its health."""

    proxy: Proxy
    problem: str = ""
    has_answered: bool = False
    _rests_until: float = 0.0
    _next_rest: float = _FIRST_REST
    _silences_left: int = 0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def answered(self) -> None:
        self.has_answered = True
        self._next_rest = _FIRST_REST
        self._silences_left = _SILENCES_TOLERATED

    def is_suspect_after_silence(self) -> bool:
        """Count a silence, and say whether the exit has never answered or has stopped answering."""
        self._silences_left -= 1
        return self._silences_left < 0

    def rest(self, problem: str) -> None:
        self.problem = f"proxy {self.proxy}: {problem}"
        if not self.is_resting:  # requests that fail together count once
            self._rests_until = time.monotonic() + self._next_rest
            self._next_rest = min(2 * self._next_rest, _LONGEST_REST)


class Attempts:
    """The exits that one request has tried. Silence is the site's fault until another exit gets an answer."""

    def __init__(self) -> None:
        self.tried: set[Exit] = set()
        self.silences: dict[Exit, ExitSilent] = {}

    @contextmanager
    def by(self, chosen: Exit) -> Iterator[None]:
        """Judge an exit by how the block ends, and swallow a failure that calls for another exit."""
        self.tried.add(chosen)
        try:
            yield
        except ExitDown as error:
            chosen.rest(str(error))
        except ExitSilent as silence:
            self.silences[chosen] = silence
            if not chosen.is_suspect_after_silence() or len(self.silences) == _SILENT_EXITS_TRIED:
                raise self.verdict() from silence
        except Refusal:
            chosen.answered()
            raise
        else:
            chosen.answered()
            for silent, why in self.silences.items():
                silent.rest(why.failure.detail)

    def verdict(self) -> Refusal:
        """Why there was only silence. Through an exit that is known to work, it is the site's."""
        silent = max(self.silences, key=lambda each: each.has_answered)
        failure = self.silences[silent].failure
        reason = failure.reason if silent.has_answered else Reason.NO_EXIT
        return Refusal(reason, f"proxy {silent.proxy}: {failure.detail}")


@dataclass
class _Group:
    """The exits that can serve a route, handed out in turn."""

    exits: list[Exit]
    by_host: dict[str, Exit] = field(default_factory=dict)
    turn: int = 0

    def next_working(self, attempts: Attempts) -> Exit:
        for _ in self.exits:
            candidate = self.exits[self.turn % len(self.exits)]
            self.turn += 1
            if not candidate.is_resting and candidate not in attempts.tried:
                return candidate
        if attempts.silences:
            raise attempts.verdict()
        others = f", and {len(self.exits) - 1} more failed" if len(self.exits) > 1 else ""
        raise Refusal(Reason.NO_EXIT, self.exits[0].problem + others)


class Exits:
    """All the exits of a run, and the one that each host keeps."""

    def __init__(self) -> None:
        self._exits: dict[tuple[str, str], Exit] = {}
        self._groups: dict[tuple[tuple[str, ...], str], _Group] = {}
        self._salt = os.urandom(16)
        self._requests = itertools.count()

    def choose(
        self, route: Route, secure: bool, host: str, port: int, attempts: Attempts
    ) -> tuple[Exit, Proxy] | None:
        """The exit and its proxy with the placeholders filled in, or None to go direct."""
        country = route.country.lower()
        proxies = route.proxies
        if not proxies and not country:
            proxies = self._from_environment(secure, host, port)
            if not proxies:
                return None
        group = self._group(proxies, country)
        if route.rotate == "request":
            chosen, session = group.next_working(attempts), f"{next(self._requests)}"
        else:
            kept = group.by_host.get(host)
            if kept is None or kept.is_resting or kept in attempts.tried:
                kept = group.by_host[host] = group.next_working(attempts)
            chosen, session = kept, f"{host} {country}"
        return chosen, chosen.proxy.filled(country, self._session_id(session))

    def _session_id(self, session: str) -> str:
        """Eight digits, since one vendor takes only digits and another only eight characters."""
        digest = hashlib.blake2s(session.encode(), key=self._salt, digest_size=8).digest()
        return str(10_000_000 + int.from_bytes(digest) % 90_000_000)

    def _group(self, proxies: tuple[str, ...], country: str) -> _Group:
        group = self._groups.get((proxies, country))
        if group is None:
            exits = [self._exits.setdefault((url, country), Exit(Proxy.parse(url))) for url in proxies]
            group = _Group([each for each in exits if each.proxy.serves(country)])
            self._groups[proxies, country] = group
        if not group.exits and country:
            raise Refusal(Reason.NO_EXIT, f"no proxy has a {{country}} placeholder or the label #{country}")
        if not group.exits:
            raise Refusal(Reason.NO_EXIT, "every proxy has a {country} placeholder, so --country is needed")
        return group

    def _from_environment(self, secure: bool, host: str, port: int) -> tuple[str, ...]:
        if (variable := proxy_variable(secure, host, port)) is None:
            return ()
        try:
            self._group((variable.value,), "")
        except UsageError as error:
            raise Refusal(Reason.NO_EXIT, f"{variable.name}: {error}") from None
        return (variable.value,)
