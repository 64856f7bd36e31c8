"""Proxies on loopback. Each reaches sites from an address of its own, so a site's log shows the way taken."""

import base64
import re
import select
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest

PASSWORD = "s3cret-Pa55word"
COUNTRIES = {"de": "127.0.1.49", "fr": "127.0.1.33", "us": "127.0.1.1"}


def unused_port(address="127.0.0.1"):
    try:
        with socket.create_server((address, 0)) as probe:
            return probe.getsockname()[1]
    except OSError:
        pytest.skip("this system has only one loopback address")


class _Proxy:
    scheme = "http"

    def url(self, login=f"user:{PASSWORD}"):
        return f"{self.scheme}://{login}@127.0.0.1:{self.port}"


class Program(_Proxy):
    """Debian's tinyproxy or microsocks."""

    def __init__(self, name, address, folder):
        self.address, self.port = address, unused_port()
        if name == "tinyproxy":
            settings = folder / f"tinyproxy-{self.port}.conf"
            settings.write_text(
                f"Listen 127.0.0.1\nPort {self.port}\nBind {address}\nBasicAuth user {PASSWORD}\nTimeout 60\n"
            )
            arguments = ["-d", "-c", str(settings)]
        else:
            self.scheme = "socks5"
            arguments = ["-i", "127.0.0.1", "-p", str(self.port), "-b", address, "-u", "user", "-P", PASSWORD]
        program = shutil.which(name) or pytest.skip(f"{name} is not installed")
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen([program, *arguments], stdout=quiet, stderr=quiet)
        while self._process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.01)
        pytest.fail(f"{name} did not start")

    def close(self):
        self._process.kill()
        self._process.wait()


class Gateway(_Proxy, socketserver.ThreadingTCPServer):
    """A vendor's gateway: `country-de` in the user name or password picks the exit of each connection.

    With `fault`, it answers that status to everything or, for "silent", nothing.
    """

    daemon_threads = True

    def __init__(self, address, tls=None, fault=None):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.address, self.port, self.fault = address, self.server_address[1], fault
        self.logins = []  # one for each connection
        if tls:
            self.scheme = "https"
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """The crawler resets the connections that it has finished with."""

    def close(self):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        gateway, client = self.server, self.request
        head = client.recv(65_536)
        token = re.search(rb"Proxy-Authorization: Basic (\S+)", head)
        login = base64.b64decode(token[1]).decode() if token else ""
        gateway.logins.append(login)
        if gateway.fault == "silent":
            client.recv(1)
        elif gateway.fault or PASSWORD not in login:
            client.sendall(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % (gateway.fault or 407))
        else:
            country = re.search(r"country-(\w\w)", login)
            self._carry(head, COUNTRIES[country[1].lower()] if country else gateway.address)

    def _carry(self, head, exit_address):
        client = self.request
        method, host, port = re.match(rb"(\w+) (?:http://)?([^:]+):(\d+)", head).groups()
        with socket.create_connection((host, int(port)), source_address=(exit_address, 0)) as site:
            if method == b"CONNECT":
                client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                site.sendall(_as_for_the_site(head))
            while True:
                for side in select.select([client, site], [], [])[0]:
                    if not (data := side.recv(65_536)):
                        return
                    client.sendall(data) if side is site else site.sendall(_as_for_the_site(data))


def _as_for_the_site(data):
    return re.sub(rb"(?<=\AGET )http://[^/]+|Proxy-Authorization: .*\n", b"", data)


@contextmanager
def running_proxies(folder):
    """Gives a function that starts "tinyproxy", "microsocks" or a "gateway"."""
    addresses = (f"127.0.2.{n}" for n in range(1, 255))
    with ExitStack() as running:

        def start(kind="gateway", **keywords):
            unused_port(address := next(addresses))
            proxy = Gateway(address, **keywords) if kind == "gateway" else Program(kind, address, folder)
            return running.enter_context(closing(proxy))

        yield start
