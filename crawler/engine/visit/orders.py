"""All that one visit is told, so that it needs neither its lane nor the database."""

from dataclasses import dataclass

from crawler.engine.lane import wants_markdown
from crawler.engine.workers.jobs import Expected, Extraction
from crawler.fetch.door import RequestProfile
from crawler.settings.fields import Settings
from crawler.store.rows import Provenance


@dataclass(frozen=True)
class Orders:
    """One URL to visit, and on what terms."""

    url: str
    expected: Expected  # TWIN for a listed Markdown file whose page is not known
    profile: RequestProfile
    extraction: Extraction
    settings: Settings
    site: int  # visits with one number share the browser's cache of scripts and data
    twin: str | None = None  # where the page's twin is said or guessed to be
    trusts_twin: bool = False  # the twin may be read alone
    label: str = ""  # the text of its link in an llms.txt
    has_copy: bool = False
    # Of a copy that this extraction made, and that the site may therefore confirm.
    known: Provenance | None = None
    known_hash: str = ""
    # For a twin whose page is not known.
    page_guesses: tuple[str, ...] = ()
    home_fingerprint: bytes = b""  # of the seed's page, which a catch-all route gives for any address

    @property
    def wants_markdown(self) -> bool:
        return wants_markdown(self.settings)
