"""The one door. Every request passes the same robots check, pace and address guard here."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

from crawler import limits, urls
from crawler.fetch.cookies import Cookies
from crawler.fetch.memory import Memory
from crawler.fetch.pace import Pace
from crawler.fetch.paces import DOMAIN_RATE, Paces
from crawler.fetch.profile import RequestProfile
from crawler.fetch.replies import REDIRECTS, redirect_target, redirects_to_itself
from crawler.fetch.robots import Robots
from crawler.fetch.robots_cache import RobotsCache
from crawler.models import Failure, Request, Response
from crawler.reasons import Reason

if TYPE_CHECKING:  # httpx is slow to import, and commands that only read need none of it
    from crawler.fetch.transport.network import Network

__all__ = ["DOMAIN_RATE", "Door", "Memory", "RequestProfile"]


class Door:
    """The only way to a site. It asks robots.txt first, then waits for the host's pace, then sends."""

    def __init__(self, network: "Network", memory: Memory | None = None) -> None:
        self.requests = 0
        self.waiting: set[object] = set()  # tasks whose request has not left yet
        self._network = network
        self._paces = Paces(memory)
        self._robots = RobotsCache(self._send_for_robots, self._paces, memory)
        self._cookies: defaultdict[Hashable, Cookies] = defaultdict(Cookies)

    async def get(self, url: str, profile: RequestProfile, headers: Mapping[str, str]) -> Response | Failure:
        """Ask for one URL. A redirect is returned, so that its target comes through the door again."""
        if failure := await self.ask_robots(url, profile):
            return failure
        request = Request(
            url.partition("#")[0], profile.headers_for(url, headers), profile.route, profile.timeout
        )
        reply = await self._send(request, profile)
        wants_cookie = (
            isinstance(reply, Response) and "set-cookie" in reply.headers and redirects_to_itself(reply)
        )
        return await self._send(request, profile) if wants_cookie else reply

    async def follow(
        self, url: str, profile: RequestProfile, headers: Mapping[str, str]
    ) -> Response | Failure:
        """Ask for a URL, and for each that it redirects to."""
        for _ in range(limits.REDIRECTS + 1):
            reply = await self.get(url, profile, headers)
            if isinstance(reply, Failure) or reply.status not in REDIRECTS:
                return reply
            if (target := redirect_target(reply)) is None:
                break
            if urls.origin(target) != urls.origin(url):
                # A page's script may have added a key of its own, which was meant for the first origin.
                headers = {name: value for name, value in headers.items() if name.lower() == "accept"}
            url = target
        return Failure(Reason.BAD_REDIRECT)

    async def ask_robots(self, url: str, profile: RequestProfile) -> Failure | None:
        """Why a URL may not be asked for. Its robots.txt is read first, if that is not at hand."""
        robots = await self._robots.read(url, profile)
        return robots if isinstance(robots, Failure) else self.robots_failure(robots, url, profile)

    def known_robots(self, url: str, profile: RequestProfile) -> Robots | None:
        """The rules for a URL, if they are at hand and fresh."""
        return self._robots.known(url, profile)

    def known_robots_failure(self, url: str, profile: RequestProfile) -> Failure | None:
        """Why a URL may not be asked for, as far as the rules are at hand."""
        robots = self._robots.known(url, profile)
        return self.robots_failure(robots, url, profile) if robots else None

    @staticmethod
    def robots_failure(robots: Robots, url: str, profile: RequestProfile) -> Failure | None:
        """Why these rules forbid a URL."""
        if not robots.allows(url):
            return Failure(Reason.ROBOTS)
        if profile.obeys_signals and not robots.allows_ai_input(url):
            return Failure(Reason.NOAI, "Content-Signal in robots.txt")
        return None

    def rules_mark(self, url: str, profile: RequestProfile) -> int | None:
        """A number that tells one robots.txt from another, if the rules are at hand."""
        return self._robots.mark(url, profile)

    def expire_robots(self, hosts: Iterable[str]) -> None:
        """Have their robots.txt read again before the next request."""
        self._robots.expire(hosts)

    def pace(self, host: str, rate: float) -> Pace:
        """A host's pace, slowed to `rate` if it was quicker."""
        return self._paces.of(host, rate)

    async def release(self, host: str) -> None:
        """Close the connections of a host that is finished."""
        await self._network.release(host)

    async def _send_for_robots(self, url: str, profile: RequestProfile) -> Response | Failure:
        headers = profile.headers_for(url, {})
        request = Request(url, headers, profile.route, profile.timeout, limits.ROBOTS_BYTES, truncate=True)
        return await self._send(request, profile)

    async def _send(self, request: Request, profile: RequestProfile) -> Response | Failure:
        host = urls.host(request.url)
        # A long list of private URLs need not wait for the pace, as nothing is sent.
        if refusal := self._network.known_refusal(host):
            return refusal
        pace = self._paces.of(host, profile.rate)
        turn = _Turn(self, pace)
        self.waiting.add(turn.task)
        try:
            async with pace.permit():
                self._paces.remember_if_slow(host)
                reply = await self._network.send(request, turn, self._cookies[profile.identity])
                if isinstance(reply, Response):
                    self._paces.adapt(host, turn.sent_at, reply)
        finally:
            self.waiting.discard(turn.task)
        return reply


class _Turn:
    """One request's place in its host's pace. The network calls it when the connection is ready."""

    def __init__(self, door: Door, pace: Pace) -> None:
        self.task = asyncio.current_task()
        self.sent_at = 0.0
        self._door, self._pace = door, pace

    async def depart(self) -> None:
        await self._pace.depart()

    def departed(self) -> None:
        self._pace.departed()
        self.sent_at = self._pace.last_departure
        self._door.requests += 1
        self._door.waiting.discard(self.task)
