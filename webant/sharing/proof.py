"""Tests a rule on the saved pages that came with it."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from webant.authoring.saved_pages.replay import Replayed, replay
from webant.errors import Mistake, Trouble
from webant.language.model import Rule
from webant.reasons import Reason
from webant.sharing.trees import Bundle

_NAMED = 3
_KINDS = {
    "changed": "sharing.value_changed",
    "missing": "sharing.value_missing",
    "extra": "sharing.value_extra",
    "order": "sharing.other_order",
}


@dataclass(frozen=True)
class Proof:
    pages: int
    failures: tuple[Reason, ...] = ()
    """One for each page that differs, or one for a saved page that is broken."""

    def as_data(self) -> dict[str, object]:
        codes = [one.as_data() for one in self.failures]
        return {"pages": self.pages, "failures": self.failures, "failure_codes": codes}


def prove(rule: Rule, bundle: Bundle) -> Proof:
    """Offline, on a copy of the bundle's own bytes."""
    with TemporaryDirectory(prefix="webant-") as folder:
        try:
            for name, data in bundle.pages.items():
                Path(folder, name).write_bytes(data)
        except OSError as error:
            raise Trouble(Reason("sharing.cannot_test", folder=folder, error=error.strerror)) from error
        try:
            pages = replay(rule, Path(folder))
        except Mistake as mistake:
            return Proof(0, (Reason.of(mistake).with_texts(lambda text: _without(folder, text)),))
    failed = (page for page in pages if not page.passed)
    return Proof(len(pages), tuple(Reason("common.at", place=page.name, reason=_why(page)) for page in failed))


def _without(folder: str, text: str) -> str:
    return Reason("sharing.it") if text == folder else text.replace(folder + os.sep, "")


def _why(page: Replayed) -> str:
    named = [
        Reason(_KINDS[one.kind], place=Reason.joined([one.place, one.field or ""], " "))
        for one in page.differences[:_NAMED]
    ]
    more = len(page.differences) - _NAMED
    rest = [Reason("sharing.and_more", more=more)] * (more > 0)
    return page.fault or Reason.joined([Reason("sharing.differences", differences=named), *rest], " ")
