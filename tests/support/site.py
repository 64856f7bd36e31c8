"""A real web site on loopback that a test builds in a few lines, and that logs what it is asked."""

import hashlib
import random
import socket
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from socketserver import TCPServer


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    fault: str = ""  # "reset", "cut" (half the body), "hang", or "unframed" (it ends with the connection)


@dataclass
class Asked:
    path: str
    headers: dict
    at: float
    status: int = 0
    ended: float = 0
    client: str = ""  # the address that it came from


def prose(seed, words=70):
    """Text that is the same for one seed, and like no other seed's."""
    rng = random.Random(str(seed))
    return " ".join("".join(rng.choices("bdfgklmnprstaeiou", k=5)) for _ in range(words)) + "."


def html(title, content, links=(), head="", lang="en"):
    nav = " ".join(f'<a href="{link}">more</a>' for link in links)
    return (
        f'<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>{title}</title>{head}</head>'
        f"<body><nav>{nav}</nav><main><h1>{title}</h1>{content}</main></body></html>"
    )


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        TCPServer.server_bind(self)  # HTTPServer would look up a name for the address

    def handle_error(self, request, client_address):
        """A crawler that is killed resets its connections."""


class Site:
    def __init__(self, address="127.0.0.1", tls=None, name=None):
        self.log = []
        self.fallback = lambda asked: Reply("Nothing here", 404)
        self._address, self._port, self._tls = address, 0, tls
        self._routes, self._once, self._sockets = {}, defaultdict(deque), set()
        self.start()
        self.origin = f"{'https' if tls else 'http'}://{name or address}:{self._port}"

    def start(self):
        self._stopped = threading.Event()
        self._server = _Server((self._address, self._port), self._handler())
        self._port = self._server.server_address[1]
        if self._tls:
            self._server.socket = self._tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if not self._stopped.is_set():
            self._stopped.set()
            self._server.shutdown()
            self._server.socket.close()
            for connection in list(self._sockets):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def url(self, path="/"):
        return self.origin + path

    # Building it.

    def route(self, path, reply):
        """`reply` is a Reply, or a function from the request to one."""
        self._routes[path] = reply

    def page(self, path, content=None, *, links=(), title=None, head="", lang="en", **reply):
        content = f"<p>{prose(path)}</p>" if content is None else content
        self.route(path, Reply(html(title or f"Page {path}", content, links, head, lang), **reply))

    def pages(self, count, folder="/"):
        """A hub at `folder` with this many pages under it. Returns all their paths."""
        paths = [f"{folder}p{n}" for n in range(count)]
        self.page(folder, links=paths)
        for path in paths:
            self.page(path)
        return {folder, *paths}

    def file(self, path, body, content_type="text/plain", **headers):
        self.route(path, Reply(body, 200, {"Content-Type": content_type, **headers}))

    def status(self, path, status, headers=None):
        self.route(path, Reply("No", status, headers or {}))

    def redirect(self, path, target, status=301):
        self.status(path, status, {"Location": target})

    def remove(self, path):
        del self._routes[path]

    def reply_once(self, path, status=200, headers=None, **reply):
        self._once[path].append(Reply(reply.pop("body", "Not now"), status, headers or {}, **reply))

    def robots(self, text):
        self.file("/robots.txt", text)

    def sitemap(self, entries, path="/sitemap.xml", index=False):
        """Entries are paths or URLs, or a dict from those to their lastmod."""
        outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
        dates = entries if isinstance(entries, dict) else dict.fromkeys(entries)
        items = "".join(
            f"<{inner}><loc>{url if '://' in url else self.url(url)}</loc>"
            + (f"<lastmod>{date}</lastmod>" if date else "")
            + f"</{inner}>"
            for url, date in dates.items()
        )
        namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
        self.file(path, f'<?xml version="1.0"?><{outer} xmlns="{namespace}">{items}</{outer}>', "text/xml")

    # What it saw.

    def asked(self):
        return [request.path for request in self.log]

    def asked_for_pages(self):
        return [path for path in self.asked() if not path.endswith((".txt", ".xml"))]

    def gaps(self):
        return [later.at - earlier.at for earlier, later in pairwise(self.log)]

    def silence_after(self, path):
        """Seconds between the first request for a path and the next request of any kind."""
        return self.gaps()[self.asked().index(path)]

    def most_at_once(self):
        return max(sum(other.at <= one.at < other.ended for other in self.log) for one in self.log)

    def _reply_to(self, asked):
        if self._once[asked.path]:
            return self._once[asked.path].popleft()
        reply = self._routes.get(asked.path, self.fallback)
        return reply(asked) if callable(reply) else reply

    def _handler(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                site._sockets.add(self.connection)
                try:
                    super().handle()
                finally:
                    site._sockets.discard(self.connection)

            def do_GET(self):
                asked = Asked(self.path, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
                asked.client = self.client_address[0]
                site.log.append(asked)
                reply = site._reply_to(asked)
                site._stopped.wait(3600 if reply.fault == "hang" else reply.delay)
                asked.ended, self.close_connection = time.monotonic(), bool(reply.fault)
                if reply.fault not in ("reset", "hang"):
                    self.answer(asked, reply)

            def answer(self, asked, reply):
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                headers = {"Content-Type": "text/html; charset=utf-8", **reply.headers}
                asked.status = reply.status
                if reply.status == 200:
                    etag = headers.setdefault("ETag", f'"{hashlib.sha256(body).hexdigest()[:16]}"')
                    if etag and asked.headers.get("if-none-match") == etag:
                        asked.status, body = 304, b""
                self.send_response_only(asked.status)
                length = "" if reply.fault == "unframed" else str(len(body))
                for name, value in {**headers, "Content-Length": length}.items():
                    if value:
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if reply.fault == "cut" else body)

            def log_message(self, *arguments):
                pass

        return Handler
