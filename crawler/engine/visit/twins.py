"""Which form of a page is kept: its HTML, or its twin, the Markdown that its site publishes for it.

A twin is compared before it is trusted. A compared visit reads both forms, and keeps the twin's text only if
it holds all that the HTML holds, or if the HTML is a shell. Other listed pages are read as Markdown alone.
A stored page keeps its form until its content changes, except that one which fell back on its HTML returns
to its twin once that is mended. `Form` in store/rows.py names the forms.
"""

import re
import zlib
from collections import Counter
from dataclasses import replace

from crawler import urls
from crawler.engine import twin_addresses
from crawler.engine.outcome import UNCHANGED, Outcome, TwinFinding
from crawler.engine.twin_addresses import TwinHabit
from crawler.engine.visit.orders import Orders
from crawler.engine.visit.reader import Reader, Reading
from crawler.engine.workers.jobs import Expected, compare_forms
from crawler.models import Document, Failure, Page, Redirect
from crawler.reasons import BLOCKS, FAILURES, HOST_FAULTS, NO_CONTENT, OPT_OUTS, TRANSIENT, Reason
from crawler.store.rows import Form, Provenance, UrlRow, Validators

_FIRST_COMPARED = 20
_ONE_IN = 10
_FROM_TWIN = (Form.TRUSTED, Form.COMPARED)
_WHOLE_SITE = re.compile(r"/llms[\w-]*\.txt$")
_NO_VALIDATORS = Validators()


class Sample:
    """Which of a lane's pages are compared: the first 20, the first of each folder, and one in ten.

    All are, once a comparison has found a loss or an opt-out.
    """

    def __init__(self, stored: list[UrlRow]) -> None:
        compared = [row for row in stored if row.form is not Form.TRUSTED]
        self._folder_of = {row.id: twin_addresses.folder(row.url) for row in compared}
        self._folders = Counter(self._folder_of.values())

    def takes(self, row: UrlRow, habit: TwinHabit) -> bool:
        """Whether a page is to be compared. If so it joins the sample, and stays in it."""
        if row.id in self._folder_of:
            return True
        folder = twin_addresses.folder(row.url)
        is_among_first = len(self._folder_of) < _FIRST_COMPARED or not self._folders[folder]
        is_drawn = zlib.crc32(twin_addresses.stem(row.url).encode()) % _ONE_IN == 0
        # Only a listing is the owner's offer of the text.
        is_in_doubt = habit.is_distrusted or not row.listed or row.form is Form.COMPARED
        if is_among_first or is_drawn or is_in_doubt:
            self._folder_of[row.id] = folder
            self._folders[folder] += 1
        return row.id in self._folder_of

    def release(self, row: UrlRow) -> None:
        """A page that gave nothing to compare leaves its place to another."""
        if (folder := self._folder_of.pop(row.id, None)) is not None:
            self._folders[folder] -= 1


class PageReader:
    """Reads one page in the forms that its orders call for, and chooses between them."""

    def __init__(self, reader: Reader, orders: Orders) -> None:
        self._reader, self._orders = reader, orders
        self._known = orders.known or Provenance()

    async def outcome(self) -> Outcome:
        orders = self._orders
        if orders.expected is Expected.TWIN:
            return await self._loose_twin()
        twin = None
        if orders.twin and orders.trusts_twin:
            twin = await self._read_twin(orders.twin, conditional=self._known.form is Form.TRUSTED)
            if _stands_alone(twin):
                return _trusted(twin)
        return await self._both_forms(orders.url, twin)

    async def _read_twin(self, url: str, conditional: bool) -> Reading:
        known = self._known
        validators = known.other_validators if known.form is Form.FALLBACK else known.validators
        is_same_twin = conditional and url == known.twin
        return await self._reader.read(url, Expected.TWIN, validators if is_same_twin else _NO_VALIDATORS)

    async def _both_forms(self, url: str, twin: Reading | None) -> Outcome:
        known, expected = self._known, self._orders.expected
        validators = known.other_validators if known.form in _FROM_TWIN else known.validators
        html = await self._reader.read(url, expected, validators)
        if html.result is UNCHANGED and known.form is not Form.OWN and known.twin:
            twin = twin or await self._read_twin(known.twin, conditional=known.form is not Form.TRUSTED)
            still_fails = known.form is Form.FALLBACK and not _is_markdown(twin)
            if twin.result is UNCHANGED or still_fails:
                return Outcome(UNCHANGED)
            html = await self._reader.read(url, expected)
        return await self._choose(html, twin)

    async def _choose(self, html: Reading, twin: Reading | None) -> Outcome:
        """Compare the HTML with its twin, which is read now unless it is given."""
        address = twin.url if twin else self._twin_address(html.page)
        if address is None or html.page is None or not _is_comparable(html):
            is_opt_out = address is not None and html.reason in (Reason.NOINDEX, Reason.NOAI)
            return await self._from_html(html, address, TwinFinding.UNSAFE if is_opt_out else None)
        if self._keeps_html(html):
            return await self._from_html(html, address, None)
        twin = twin or await self._read_twin(address, conditional=False)
        if twin.page is None or not _is_markdown(twin):
            return await self._without_twin(html, twin)
        chosen = await self._reader.work(
            compare_forms, html.page, twin.page, self._orders.extraction.chunking
        )
        if not isinstance(chosen, Document):  # the twin lacks something that the HTML holds
            outcome = await self._from_html(html, address, TwinFinding.UNSAFE)
            return outcome if self._known.form is Form.OWN else _fallback(outcome, twin.validators)
        if twin.page.defect and html.reason in NO_CONTENT:
            # Both are incomplete. The twin is kept only if the browser cannot fill the HTML either.
            rendered = await self._from_html(html, address, TwinFinding.UNSAFE)
            if rendered.reason not in NO_CONTENT:
                return rendered
        if isinstance(html.result, Document):
            chosen = replace(chosen, body_tokens=html.result.body_tokens)
        if body := html.outcome().body:
            chosen = replace(chosen, body=replace(body, twin=twin.outcome().body))
        made_of = Provenance(Form.COMPARED, twin.validators, twin.url, html.validators)
        return Outcome(chosen, chosen.page, made_of, TwinFinding.SOUND)

    def _twin_address(self, page: Page | None) -> str | None:
        if not self._orders.wants_markdown:
            return None
        if page and page.twin and _may_be_twin(page.twin, page.url):
            return page.twin
        return self._orders.twin

    def _keeps_html(self, html: Reading) -> bool:
        """Whether the stored copy is of this very HTML, so that its chunks need not change."""
        is_same = isinstance(html.result, Document) and html.result.content_hash == self._orders.known_hash
        return is_same and self._known.form is Form.OWN

    async def _without_twin(self, html: Reading, twin: Reading) -> Outcome:
        """The outcome for a page whose twin gave no Markdown."""
        had_twin = self._known.form is not Form.OWN
        if twin.reason in HOST_FAULTS or (twin.reason in TRANSIENT and self._known.form in _FROM_TWIN):
            return twin.outcome()
        is_emptied = twin.reason is Reason.EMPTY and isinstance(html.result, Document)
        outcome = await self._from_html(
            html, twin.url, TwinFinding.UNSAFE if is_emptied else TwinFinding.MISSING
        )
        return _fallback(outcome, _NO_VALIDATORS) if had_twin or twin.reason in FAILURES else outcome

    async def _from_html(self, html: Reading, twin: str | None, finding: TwinFinding | None) -> Outcome:
        shown = await self._reader.rendered(html)
        return replace(shown.outcome(twin=twin), twin_finding=finding)

    async def _loose_twin(self) -> Outcome:
        """Visit a listed Markdown file whose page is not known. With no page behind it, it is its own."""
        orders = self._orders
        is_own_page = orders.known is not None and self._known.form is Form.OWN
        twin = await self._read_twin(orders.url, conditional=is_own_page or orders.trusts_twin)
        if twin.result is UNCHANGED and is_own_page:
            return self._as_own_page(twin)
        if orders.trusts_twin and _stands_alone(twin):
            return _trusted(twin)
        if twin.reason in HOST_FAULTS or (twin.reason in TRANSIENT and orders.has_copy):
            return twin.outcome()
        if (html := await self._find_page(twin)) is None:
            return self._as_own_page(twin)
        if html.reason in TRANSIENT:
            return html.outcome()
        outcome = await (
            self._choose(html, twin) if orders.wants_markdown else self._from_html(html, twin.url, None)
        )
        return replace(outcome, page_address=html.url)

    def _as_own_page(self, twin: Reading) -> Outcome:
        # With no HTML for it to defer to, a noindex in its header is about the page.
        refused = twin.response and self._reader.header_opt_out(twin.response, Expected.PAGE)
        if refused and not twin.reason:
            return Outcome(Failure(refused), twin.page, twin_finding=TwinFinding.UNSAFE)
        return twin.outcome(twin=twin.url)

    async def _find_page(self, twin: Reading) -> Reading | None:
        """Read the HTML behind a twin, where the twin says that it is or else at its likeliest addresses."""
        possible = twin_addresses.page_addresses(twin.url)
        declared = (twin.page and twin.page.canonical) or ""
        guesses = [url for url in (declared, *self._orders.page_guesses) if url in possible]
        tried: set[str] = set()
        while guesses:
            if (url := guesses.pop(0)) in tried:
                continue
            tried.add(url)
            html = await self._reader.read(url, Expected.PAGE)
            if isinstance(html.result, Redirect) and html.result.target in possible:
                guesses.insert(0, html.result.target)
            elif self._is_page_behind(html, twin):
                return html
        return None

    def _is_page_behind(self, html: Reading, twin: Reading) -> bool:
        if html.reason in OPT_OUTS or html.reason in HOST_FAULTS:
            return True
        if html.reason in TRANSIENT or html.reason in BLOCKS:
            return not _is_markdown(twin)
        if html.page is None or not _is_comparable(html):
            return False
        # A catch-all route answers any address with the home page.
        is_home = (
            isinstance(html.result, Document) and html.result.fingerprint == self._orders.home_fingerprint
        )
        is_index = urls.path(twin.url).rpartition("/")[2].startswith("index.")
        return is_index or not is_home


def _trusted(twin: Reading) -> Outcome:
    finding = None if twin.reason else TwinFinding.SOUND
    return replace(twin.outcome(Form.TRUSTED, twin.url), twin_finding=finding)


def _fallback(from_html: Outcome, twin_validators: Validators) -> Outcome:
    """The HTML's outcome, marked so that the twin is taken again once it is mended."""
    made_of = from_html.provenance._replace(form=Form.FALLBACK, other_validators=twin_validators)
    return replace(from_html, provenance=made_of)


def _is_markdown(twin: Reading) -> bool:
    return isinstance(twin.result, Document) and twin.result.page.format in ("markdown", "text")


def _stands_alone(twin: Reading) -> bool:
    """Whether a trusted twin's answer needs no look at the HTML."""
    if twin.result is UNCHANGED or twin.reason in HOST_FAULTS:
        return True
    return _is_markdown(twin) and twin.page is not None and not twin.page.defect


def _is_comparable(html: Reading) -> bool:
    if html.page is None or html.page.format != "html":
        return False
    return isinstance(html.result, Document) or html.reason in NO_CONTENT


def _may_be_twin(declared: str, page: str) -> bool:
    """Whether a declared Markdown form is a file of this page's own, and not negotiation or a whole site."""
    is_ours = urls.registered_domain(urls.host(declared)) == urls.registered_domain(urls.host(page))
    return is_ours and declared != page and not _WHOLE_SITE.search(declared)
