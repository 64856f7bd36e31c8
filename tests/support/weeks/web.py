"""A documentation site that lives through weeks: it is edited, released, broken and mended."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from tests.support.site import Reply, html, prose

NOTICE = "We are working on the site."
NOINDEX = '<meta name="robots" content="noindex">'


class Trouble(Enum):
    DOWN = auto()
    ERRORS = auto()  # 500 for everything
    MAINTENANCE = auto()  # every page redirects to a notice
    LOGIN = auto()  # half of the pages redirect to a login
    WALL = auto()
    FORBIDDEN = auto()  # 403 for everything, robots.txt included
    SOME_FORBIDDEN = auto()
    MISSING = auto()  # every page is 404
    SWAPPED = auto()  # the wrong build is deployed: the first page stays, and links to other pages
    NOINDEX = auto()
    DISALLOWED = auto()


@dataclass(frozen=True)
class Article:
    title: str
    parts: tuple  # seeds of its sections' text
    has_twin: bool = False


class LivingSite:
    """Its state is plain data, and each request is answered from that."""

    def __init__(self, server, rng, size, has_releases):
        self.server, self.rng, self.has_releases = server, rng, has_releases
        self.release, self.old_releases = 1, {}
        self._shared_parts = [self._new_part() for _ in range(4)]
        self.articles = {name: self._new_article() for name in ("", *(f"p{n}" for n in range(size)))}
        self.moved, self.disallowed, self.trouble = {}, set(), None
        self.has_sitemap, self._names = rng.random() < 0.5, size
        self.rules_read = set()  # as robots.txt last gave them
        self.said_gone, self.broke_rules = set(), []  # since `forget_answers`
        server.fallback = self._answer

    @property
    def seed(self):
        return self.server.url("/docs/latest/" if self.has_releases else "/docs")

    @property
    def folder(self):
        return f"/docs/{self.release}.0/" if self.has_releases else "/docs/"

    def served(self):
        """The paths of the pages that it has and allows, whatever trouble hides them."""
        return {self.folder + name for name in self.articles if name not in self.disallowed}

    def forget_answers(self):
        self.server.log.clear()
        self.said_gone, self.broke_rules = set(), []

    # What happens to it.

    def change(self):
        """Make one of the changes that a sound site makes."""
        rng, others = self.rng, sorted(self.articles.keys() - {""})
        name = rng.choice(others)
        article = self.articles[name]
        match rng.choice(
            ["edit", "edit", "rewrite", "add", "remove", "move", "alias", "twin", "robots", "release"]
        ):
            case "edit":
                self.articles[name] = replace(article, parts=(*article.parts[1:], self._new_part()))
            case "rewrite":
                self.articles[name] = self._new_article()
            case "add":
                self.articles[self._new_name()] = self._new_article()
            case "remove" if len(others) > 3:
                del self.articles[name]
            case "move":
                self.moved[name] = self._new_name()
                self.articles[self.moved[name]] = self.articles.pop(name)
            case "alias":
                self.articles[self._new_name()] = article
            case "twin":
                self.articles[name] = replace(article, has_twin=not article.has_twin)
            case "robots":
                self.disallowed = set(rng.sample(others, rng.randrange(2)))
            case "release" if self.has_releases:
                if rng.random() < 0.5:  # the old one stays up
                    self.old_releases[self.folder] = dict(self.articles)
                self.release += 1
                self.moved = {}

    def set_trouble(self, trouble):
        if self.trouble is Trouble.DOWN:
            self.server.start()
        if trouble is Trouble.DOWN:
            self.server.stop()
        self.trouble = trouble

    def _new_article(self):
        # Some sections are shared between pages.
        parts = (self._new_part(), self.rng.choice(self._shared_parts), self._new_part())
        return Article(f"Guide {self.rng.randrange(1_000_000)}", parts)

    def _new_part(self):
        return self.rng.getrandbits(32)

    def _new_name(self):
        self._names += 1
        return f"p{self._names}"

    # How it answers.

    def _answer(self, asked):
        path = asked.path.partition("?")[0]
        if path != "/robots.txt" and (path in self.rules_read or "/" in self.rules_read):
            self.broke_rules.append(path)
        reply = self._in_trouble(path) or self._when_well(path)
        if reply.status in (301, 404) or NOINDEX in str(reply.body):
            self.said_gone.add(path)
        return reply

    def _in_trouble(self, path):
        is_page = path.startswith("/docs") and not path.endswith((".txt", ".xml"))
        name = path.rpartition("/")[2].removesuffix(".md")
        number = int(name[1:]) if name[1:].isdigit() else -1
        match self.trouble:
            case Trouble.ERRORS:
                return Reply("Broken", 500)
            case Trouble.WALL:
                return Reply("Checking", 403, {"cf-mitigated": "challenge"})
            case Trouble.FORBIDDEN:
                return Reply("No", 403)
            case Trouble.SOME_FORBIDDEN if number % 4 == 0:
                return Reply("No", 403)
            case Trouble.MAINTENANCE if is_page:
                return Reply("", 302, {"Location": "/maintenance"})
            case Trouble.LOGIN if number % 2 == 0:
                return Reply("", 302, {"Location": f"/login?next={path}"})
            case Trouble.MISSING if is_page:
                return Reply("Nothing here", 404)
            case Trouble.SWAPPED if is_page and path.startswith(self.folder):
                return self._wrong_build(name)
            case Trouble.NOINDEX if path in self.served():
                return Reply(html("Draft", f"<p>{prose(path)}</p>", head=NOINDEX))
        return None

    def _wrong_build(self, name):
        strangers = [f"x{n}" for n in range(len(self.articles) + 2)]
        if not name:
            return self._page(self.folder, "", self.articles[""], strangers)
        return Reply(html(name, f"<p>{prose(name)}</p>")) if name in strangers else Reply("Nothing here", 404)

    def _when_well(self, path):
        folder, _, name = path.rpartition("/")
        articles = self.articles if f"{folder}/" == self.folder else self.old_releases.get(f"{folder}/", {})
        if path == "/robots.txt":
            return self._robots()
        if self.server.url(path) == self.seed:
            return Reply("", 302 if self.has_releases else 301, {"Location": self.folder})
        if path == "/maintenance" or path.startswith("/blog/"):
            return Reply(html("Acme", f"<p>{NOTICE} {path}</p>", [f"/blog/{n}" for n in range(5)]))
        if path in ("/sitemap.xml", "/llms.txt"):
            return self._listing(path)
        if name in articles:
            return self._page(f"{folder}/", name, articles[name], sorted(articles) if not name else ["./"])
        if (article := articles.get(name.removesuffix(".md"))) and article.has_twin:
            sections = "".join(f"## Part {part}\n\n{prose(part)}\n\n" for part in article.parts)
            return Reply(f"# {article.title}\n\n{sections}", headers={"Content-Type": "text/markdown"})
        if articles is self.articles and name in self.moved:
            return Reply("", 301, {"Location": self.moved[name]})
        return Reply("Nothing here", 404)

    def _robots(self):
        is_closed = self.trouble is Trouble.DISALLOWED
        self.rules_read = {"/"} if is_closed else {self.folder + name for name in self.disallowed}
        lines = "".join(f"Disallow: {path}{'' if is_closed else '$'}\n" for path in sorted(self.rules_read))
        return Reply(f"User-agent: *\n{lines}", headers={"Content-Type": "text/plain"})

    def _listing(self, path):
        if path == "/sitemap.xml" and self.has_sitemap:
            entries = "".join(
                f"<url><loc>{self.server.url(self.folder + n)}</loc></url>" for n in self.articles
            )
            return Reply(f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"})
        twins = [f"- [Page]({self.folder}{name}.md)\n" for name, one in self.articles.items() if one.has_twin]
        if path == "/llms.txt" and twins:
            return Reply("# Docs\n\n" + "".join(twins), headers={"Content-Type": "text/plain"})
        return Reply("Nothing here", 404)

    def _page(self, folder, name, article, links):
        sections = "".join(f'<h2 id="part-{n}">Part {n}</h2><p>{prose(n)}</p>' for n in article.parts)
        return Reply(html(article.title, sections, [*filter(None, links), "/blog/0"]))
