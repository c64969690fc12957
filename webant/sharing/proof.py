"""Tests a rule on the saved pages that came with it."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from webant.authoring.saved_pages.replay import Replayed, replay
from webant.errors import Mistake, Trouble
from webant.language.model import Rule
from webant.sharing.trees import Bundle

_NAMED = 3


@dataclass(frozen=True)
class Proof:
    pages: int
    failures: tuple[str, ...] = ()
    """One for each page that differs, or one for a saved page that is broken."""


def prove(rule: Rule, bundle: Bundle) -> Proof:
    """Offline, on a copy of the bundle's own bytes."""
    with TemporaryDirectory(prefix="webant-") as folder:
        try:
            for name, data in bundle.pages.items():
                Path(folder, name).write_bytes(data)
        except OSError as error:
            raise Trouble(f"the saved pages cannot be put in {folder} for their test: {error.strerror}") from error
        try:
            pages = replay(rule, Path(folder))
        except Mistake as mistake:
            return Proof(0, (str(mistake).replace(folder + os.sep, "").replace(folder, "it"),))
    return Proof(len(pages), tuple(f"{page.name}: {_why(page)}" for page in pages if not page.passed))


def _why(page: Replayed) -> str:
    named = (" ".join(filter(None, (one.place, one.field, f"({one.kind})"))) for one in page.differences[:_NAMED])
    more = len(page.differences) - _NAMED
    return page.fault or ", ".join(named) + f" and {more:,} more" * (more > 0)
