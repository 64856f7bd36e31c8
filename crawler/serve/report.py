"""The overview as one file, with no script and nothing to load."""

from dataclasses import dataclass

from crawler.corpus import Corpus, Record
from crawler.diagnosis.commands import command_line
from crawler.serve.changes import read_changes
from crawler.serve.html import REPORT_POLICY, render
from crawler.serve.lookup import turn
from crawler.serve.outcomes import outcomes_of, urls_behind
from crawler.serve.overview import read_overview
from crawler.store.database import database_path, snapshot
from crawler.store.status import SourceStatus

# These keep the file small enough to mail. Each list that is cut ends with the command for all of it.
_CHANGES = 50
_URLS = 2_000
_LEAST_URLS_OF_A_SOURCE = 10


@dataclass(frozen=True)
class Unstored:
    """The first of one source's failed and skipped URLs."""

    total: int
    rows: list[Record]
    command: str


def render_report(corpus: Corpus, since: str | None = None) -> str:
    """Write the report's HTML. What changed counts from `since`, or else from each source's last run."""
    path = database_path(corpus.connection)
    with snapshot(corpus.connection):
        changes, overview = read_changes(corpus, since, _CHANGES), read_overview(corpus)
        listed = [source for source in overview.sources if outcomes_of([source])]
        share = max(_LEAST_URLS_OF_A_SOURCE, _URLS // max(len(listed), 1))
        unstored = {source.name: _unstored(corpus, source, share) for source in listed}
    return render(
        "overview.html",
        overview=overview,
        sources=overview.sources,
        unstored=unstored,
        changes=changes,
        since=since,
        diff_command=command_line(path, "diff", *(["--since", since] if since else [])),
        database=path.name,
        policy=REPORT_POLICY,
        served=False,
    )


def _unstored(corpus: Corpus, source: SourceStatus, share: int) -> Unstored:
    """A source's share of the list, and beyond it up to a hundred that failed."""
    outcomes = outcomes_of([source])
    failing = sum(outcome.count for outcome in outcomes if outcome.state != "skipped")
    rows, _ = turn(urls_behind(corpus, outcomes, source=source.name), 0, max(share, min(failing, 100)))
    command = command_line(database_path(corpus.connection), "export", "urls", "--source", source.name)
    return Unstored(sum(outcome.count for outcome in outcomes), rows, command)
