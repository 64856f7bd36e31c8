"""A database under test, seen through the public API."""

import sqlite3
from contextlib import closing

import crawler
from crawler import urls

_TIMES = ("fetched_at", "expires_at", "changed_at")


class Crawled:
    def __init__(self, db, summary=None):
        self.db, self.summary = db, summary

    def read(self, method, *arguments, **keywords):
        with crawler.Corpus(self.db) as corpus:
            return list(getattr(corpus, method)(*arguments, **keywords))

    def pages(self, **selection):
        return self.read("pages", **selection)

    def chunks(self, **selection):
        return self.read("chunks", **selection)

    def changes(self, since, **selection):
        return self.read("changes", since, **selection)

    def cursor(self):
        with crawler.Corpus(self.db) as corpus:
            return corpus.cursor

    def paths(self):
        return {urls.target(row[0]) for row in self.sql("SELECT url FROM pages")}

    def page(self, path):
        [page] = [page for page in self.pages() if urls.target(page.url) == path]
        return page

    def text(self):
        return "\n".join(chunk.text for chunk in self.chunks())

    def status(self):
        return self.read("status")[0]

    def why(self, url):
        return self.read("why", url)[0]

    def content(self):
        """All that two crawls of one site must agree on."""
        rows = (
            sorted(self.pages(), key=lambda p: (p.url, p.source)),
            sorted(self.chunks(), key=lambda c: c.id),
        )
        return [[timeless(row) for row in kind] for kind in rows]

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.db)) as db, db:
            return db.execute(statement, parameters).fetchall()

    def age(self, seconds):
        """Let time pass, by moving every recorded moment back."""
        moments = {
            "urls": ("visited_at", "due_at", "failing_since"),
            "documents": _TIMES,
            "pending": ("since",),
            "run_counts": ("at",),
            "tombstones": ("at",),
            "robots": ("fetched_at",),
            "set_aside": ("since", "probed_at", "probe_at"),
        }
        for table, columns in moments.items():
            self.sql(f"UPDATE {table} SET {', '.join(f'{name} = {name} - {seconds}' for name in columns)}")


def timeless(row):
    return {name: value for name, value in row.items() if name not in (*_TIMES, "seq", "op")}
