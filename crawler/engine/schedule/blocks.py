"""Doubt means less traffic: a host that turns a lane away is left alone, and only probed.

A few refusals in a row may be one private section. So a page that is known to be open is asked for, as a
witness. If that is refused too, the host is set aside: this run sends it nothing more, and later refreshes
send a few probes at gaps that lengthen from an hour to the TTL. There is no way round a block.
"""

from crawler.engine.record.probes import PROBES
from crawler.models import Failure
from crawler.reasons import BLOCKS, TRANSIENT, Reason
from crawler.store.rows import Kind, UrlRow

_REFUSALS_IN_A_ROW = 5


class BlockWatch:
    """Whether one host still lets one lane in."""

    def __init__(self, set_aside_for: Failure | None = None) -> None:
        """With `set_aside_for`, an earlier run has given the host up, and this one only probes it."""
        self.failure = set_aside_for
        self.is_shut = False
        self.was_asked = False
        self.has_answered = False  # with something other than a refusal or a fault
        self.last_welcome: int | None = None  # the id of the last page that was served
        self.witness: int | None = None  # the id of the page that is to settle the doubt
        self.probes_left = PROBES if set_aside_for else None
        self._was_turned_away = False
        self._refusals = 0
        self._patience = _REFUSALS_IN_A_ROW

    @property
    def needs_witness(self) -> bool:
        return self._refusals >= self._patience and self.witness is None

    @property
    def is_in_doubt(self) -> bool:
        """While it is, the lane has one visit at a time on this host."""
        return self.probes_left is not None or self._refusals >= self._patience

    @property
    def tries_far_end(self) -> bool:
        """One probe is from the queue's far end, in case only the section at its head is closed."""
        return self.needs_witness or self.probes_left == PROBES - 1

    def shut(self, failure: Failure) -> None:
        self.failure, self.is_shut = failure, True

    def note(self, row: UrlRow, failure: Failure | None) -> None:
        """Take in how a visit ended."""
        self.was_asked, reason = True, failure.reason if failure else None
        self._was_turned_away |= reason in BLOCKS or reason in TRANSIENT
        if failure and reason in BLOCKS:
            self.failure = failure
            self._refusals += row.kind is Kind.PAGE
            self.is_shut |= row.id == self.witness
        elif failure and reason in TRANSIENT:
            self.failure = failure
            self.witness = None if row.id == self.witness else self.witness
        # Listings and redirects are often served by what stands in front of a block.
        elif (row.kind is Kind.PAGE and reason is not Reason.REDIRECT) or row.id == self.witness:
            self._note_answer(row, is_page=reason is None)
        is_seeds_hop = row.is_seed and reason is Reason.REDIRECT
        if self.probes_left is not None and not is_seeds_hop:
            self.probes_left -= 1
            if self.probes_left <= 0:
                # Probes that met only listings and redirects show no block, so the usual watch takes over.
                self.is_shut |= self._was_turned_away
                self.probes_left = None

    def _note_answer(self, row: UrlRow, is_page: bool) -> None:
        if row.id == self.witness:
            self._patience *= 2
        if is_page:
            self.last_welcome = row.id
        self.failure, self.witness, self.probes_left = None, None, None
        self._refusals, self.has_answered = 0, True
