"""The overview as one file, with no script and nothing to load."""

from functools import partial

from crawler.corpus import Corpus
from crawler.diagnosis.commands import command_line
from crawler.serve.changes import summarise_changes
from crawler.serve.html import REPORT_POLICY, render
from crawler.serve.outcomes import first_unstored, outcomes_of
from crawler.serve.overview import read_overview
from crawler.settings.moments import past_moment
from crawler.store.database import snapshot

# These keep the file small enough to mail. Each list that is cut ends with the command for all of it.
_CHANGES = 50
_URLS = 2_000
_LEAST_URLS_OF_A_SOURCE = 10


def render_report(corpus: Corpus, since: str | None = None) -> str:
    """Write the report's HTML. What changed counts from `since`, or else from each source's last run."""
    with snapshot(corpus.connection):
        changes, overview = summarise_changes(corpus, since, _CHANGES), read_overview(corpus)
        listed = [source for source in overview.sources if outcomes_of([source])]
        share = max(_LEAST_URLS_OF_A_SOURCE, _URLS // max(len(listed), 1))
        unstored = {source.name: first_unstored(corpus, source, share) for source in listed}
    return render(
        "overview.html",
        overview=overview,
        sources=overview.sources,
        unstored=unstored,
        changes=changes,
        since=since,
        since_at=since and past_moment(since),
        command_line=partial(command_line, corpus.path),
        database=corpus.path.name,
        policy=REPORT_POLICY,
        served=False,
    )
