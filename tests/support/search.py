"""A corpus written straight from Markdown, and a loopback embeddings endpoint."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from crawler.models import Chunking, Page
from crawler.parse.document import prepare
from crawler.store.database import open_writer
from crawler.store.documents import editing
from crawler.store.scratch import build_corpus

SITE = "https://docs.example/"
MANUAL = {
    "timeouts": "# Timeouts\n\nPass `timeout` to limit how many seconds a request may wait for the server.",
    "cookies": "# Cookies\n\nA session keeps the cookies that a site sets and sends them back later.",
    "bread": "# Baking\n\nKnead flour, water and yeast, let the dough rise, and put it in a hot oven.",
}


def write(path, pages, *, source="docs", country="", **fields):
    """Store or replace pages, given as {name: Markdown}."""
    titles = {name: markdown.partition("\n")[0].lstrip("# ") for name, markdown in pages.items()}
    documents = [
        prepare(Page(SITE + name, titles[name], pages[name], **fields), Chunking()) for name in pages
    ]
    build_corpus(path, [(source, country, document) for document in documents])
    return path


def remove(path, name):
    with open_writer(path) as db, editing(db) as documents:
        documents.remove(
            [row[0] for row in db.execute("SELECT id FROM documents WHERE url = ?", [SITE + name])]
        )


def age(path, name, days):
    sql = "UPDATE documents SET fetched_at = fetched_at - :by, changed_at = changed_at - :by WHERE url = :url"
    with open_writer(path) as db:
        db.execute(sql, {"by": days * 86_400, "url": SITE + name})


def names(hits):
    return [hit.url.removeprefix(SITE) for hit in hits]


class Endpoint(ThreadingHTTPServer):
    """Embeds a text as the sum of a fixed pattern for each word. `script` holds answers to give first."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.batches, self.keys, self.script = [], [], []
        self.refuses = lambda inputs: False
        self.refusal = 400
        self.dimensions = 200

    @property
    def inputs(self):
        return [text for batch in self.batches for text in batch]

    def vector(self, text):
        total = [0] * self.dimensions
        for word in re.findall(r"\w+", text.lower()):
            for seed in range(40):
                spot = zlib.crc32(f"{seed * 7919}{word}{seed}".encode()) * 2654435761 >> 20
                total[spot // 2 % self.dimensions] += spot % 2 * 2 - 1
        return total

    def answer(self, inputs):
        if self.script and (scripted := self.script.pop(0)):
            return scripted
        if self.refuses(inputs):
            return self.refusal, {"Retry-After": "0"}, {"error": {"message": "input not accepted"}}
        self.batches.append(inputs)
        rows = [{"index": index, "embedding": self.vector(text)} for index, text in enumerate(inputs)]
        return 200, {}, {"data": rows[::-1]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        status, headers, body = (
            self.server.answer(request["input"]) if self.path == "/v1/embeddings" else (404, {}, {})
        )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
