"""When a paging chain or an open-ended range has come to its end."""

from typing import NamedTuple

from webant.extraction.results import Extracted, Link
from webant.reasons import Reason
from webant.store.visits import Before, Visit

ENDED = Reason("skip.chain_ended")
_PATIENCE = 10
"""How many pages in a row may be alike where that does not prove that the list has ended."""


class Turn(NamedTuple):
    """One page of a chain, beside the page before it."""

    mark: Before | None
    """What the next page is told about this one."""
    is_blank: bool
    is_doubtful: bool
    """Whether a repeat may still hold new records, because their key does not come from the page's content."""

    @classmethod
    def of(cls, visit: Visit, extracted: Extracted) -> "Turn":
        if extracted.fingerprint is None:
            return cls(None, False, False)
        before = visit.follows
        repeats = before.repeats + 1 if before and before.fingerprint == extracted.fingerprint else 0
        blanks = (before.blanks if before else 0) + 1 if extracted.is_blank else 0
        return cls(Before(extracted.fingerprint, repeats, blanks), extracted.is_blank, extracted.has_outside_keys)

    @property
    def repeats(self) -> bool:
        """Whether its results are those of the page before, and are not wanted again."""
        return self.mark is not None and self.mark.repeats >= (_PATIENCE if self.is_doubtful else 1)

    @property
    def ends_range(self) -> bool:
        return self.is_blank or self.repeats

    def ends(self, link: Link) -> bool:
        if self.mark is None or not link.turns_page:
            return False
        if self.is_blank and link.is_invented:
            # The rule would make up a next page for ever, unless it has a condition of its own.
            return self.mark.blanks >= (_PATIENCE if link.is_conditional else 2)
        return self.repeats
