"""Serve three sample sites on loopback, crawl them into demo.db, and show one chunk.

Kettle has a sitemap, Ledger an llms.txt, and Trail only links. All three products are invented.
"""

import json
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

SITES = ("kettle", "ledger", "trail")
DATABASE = "demo.db"
CRAWLER = [sys.executable, "-m", "crawler"]
# The sites share one host, and so one pace. A real site gets the default of one request a second.
OPTIONS = ["--rate", "10", "--contact", "demo@example.com", "--db", DATABASE]


class SampleSite(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        """robots.txt and the sitemap need whole addresses, and the port is known only now."""
        file = Path(self.translate_path(self.path))
        if file.suffix not in (".txt", ".xml") or not file.is_file():
            super().do_GET()
            return
        body = file.read_bytes().replace(b"{origin}", origin(self.server).encode())
        self.send_response(200)
        self.send_header("Content-Type", self.guess_type(file))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Only the crawler speaks."""


def origin(server: ThreadingHTTPServer) -> str:
    return f"http://127.0.0.1:{server.server_port}"


def serve(name: str) -> str:
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SampleSite, directory=Path(__file__).parent / name)
    )
    Thread(target=server.serve_forever, daemon=True).start()
    return origin(server)


def show_chunk() -> None:
    export = subprocess.run([*CRAWLER, "export", "chunks", "--db", DATABASE], capture_output=True, check=True)
    chunks = [json.loads(line) for line in export.stdout.splitlines()]
    chunk = max(chunks, key=lambda chunk: ("```" in chunk["text"], chunk["tokens"]))
    print(f"\nOne of the {len(chunks)} chunks from `crawler export chunks --db {DATABASE}`:\n")
    for field in ("url", "anchor", "title", "section", "tokens", "fetched_at"):
        print(f"  {field:11}{chunk[field]}")
    print("\n" + chunk["text"])


def main() -> None:
    for suffix in ("", "-wal", "-shm"):  # the last demo's ports are gone, so it cannot be continued
        Path(DATABASE + suffix).unlink(missing_ok=True)
    seeds = "".join(f'[[source]]\nname = "{name}"\nurl = "{serve(name)}/"\n' for name in SITES)
    crawl = subprocess.run([*CRAWLER, "crawl", "--seeds", "-", *OPTIONS], input=seeds.encode())
    if crawl.returncode:
        sys.exit(crawl.returncode)
    show_chunk()


if __name__ == "__main__":
    main()
