"""Build the large search corpus: Debian's manuals, served on loopback and crawled into one database.

The sources get no names, so search has only the pages from which to learn each product. The manual on line
N of manuals/packages.txt is always served at the same address, which the labelled questions rely on.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks import measure, testweb
from crawler.search import Question

FOLDER = Path(__file__).parent / "manuals"
PORT = 8490
USUAL_PAGES = 150


@dataclass(frozen=True)
class Manual:
    """One line of packages.txt."""

    package: str
    pages: int
    version: str
    address: str

    @property
    def seed(self) -> str:
        return f"http://{self.address}:{PORT}/{self.version}".rstrip("/") + "/"


def manuals() -> list[Manual]:
    lines = [line.split() for line in (FOLDER / "packages.txt").read_text().splitlines() if line[0] != "#"]
    found: list[Manual] = []
    for number, (package, *rest) in enumerate(lines, 1):
        pages, version = int(rest[0]) if rest else USUAL_PAGES, rest[1] if rest[1:] else ""
        is_later_version = version and found[-1].version and found[-1].package[:5] == package[:5]
        address = found[-1].address if is_later_version else f"127.9.{number}.1"
        found.append(Manual(package, pages, version, address))
    return found


def questions(split: str) -> tuple[list[Question], list[str]]:
    """Read the model-labelled questions of a split, and those that the corpus does not cover."""
    rows = [json.loads(line) for line in (FOLDER / f"{split}.jsonl").read_text("utf-8").splitlines()]
    return [Question(**row) for row in rows if "url" in row], [
        row["question"] for row in rows if "url" not in row
    ]


def web(cache: Path) -> Path:
    return cache.resolve() / "many-manuals"


def publish(manual: Manual, cache: Path) -> None:
    """Link a manual's pages into the server's folder. Redirects stay out: some lead elsewhere."""
    root, site = (
        testweb.html_root(manual.package, cache),
        web(cache) / "sites" / manual.address / manual.version,
    )
    for file in root.rglob("*.html"):
        copy = site / file.relative_to(root)
        if file.is_file() and not copy.exists() and not testweb.REDIRECT.search(file.read_bytes()[:4_000]):
            copy.parent.mkdir(parents=True, exist_ok=True)
            os.symlink(file.resolve(), copy)


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("db", type=Path, help="the database to write")
    parser.add_argument("--cache", type=Path, default=testweb.CACHE, help="where packages are kept")
    parser.add_argument("--code", type=Path, default=Path.cwd(), help="the checkout whose crawler to run")
    args = parser.parse_args()
    served, chosen, database = web(args.cache), manuals(), args.db.resolve()
    for manual in chosen:
        publish(manual, args.cache)
    (served / "testweb.conf").write_text(testweb.nginx_conf(sorted({each.address for each in chosen}), PORT))
    sources = (f"[[source]]\nurl = {json.dumps(each.seed)}\nmax_pages = {each.pages}\n" for each in chosen)
    (served / "seeds.toml").write_text("\n".join(sources))
    subprocess.run(["nginx", "-p", f"{served}/", "-c", "testweb.conf"], check=True)
    try:
        os.chdir(args.code)  # python -m takes the package from the current folder
        options = ["--rate", measure.UNPACED, "--render", "never", "--db", database]
        usage = measure.crawler("crawl", "--seeds", served / "seeds.toml", *options)
    finally:
        testweb.down(served)
    counts = {rows: measure.count(database, rows) for rows in ("sources", "pages", "passages")}
    measure.figures({**counts, "CPU_seconds": usage.cpu})


if __name__ == "__main__":
    main()
