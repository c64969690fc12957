"""What a repair has found, as a change to the rule's file and to its saved pages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from webant.authoring.repair.descent import Mend
from webant.authoring.saved_pages.differences import Difference
from webant.errors import Trouble
from webant.job.inputs.saved_folder import retire_page, write_page
from webant.job.inputs.saved_page import SavedPage
from webant.language.edits import Edit, edited, places_of
from webant.language.markup import decode
from webant.language.model import Each, Field, Filter, Follow, Noting, Record, Rule, Selector
from webant.reasons import Reason
from webant.targets.atomic import Replacement
from webant.values.codec import Value


class Change(NamedTuple):
    """`kept` of the `saved` values are found again. With none, the new selector goes by likeness alone."""

    line: int
    what: Reason
    kept: int
    saved: int
    sample: str


class Failure(NamedTuple):
    line: int
    what: Reason
    reason: Reason


@dataclass(slots=True)
class Proposal:
    rule: Rule
    source: bytes
    """The rule's file as it would be."""
    changes: list[Change] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    """Between the saved results and those of the mended rule today. They should be changes of the site's content."""
    refreshed: list[SavedPage] = field(default_factory=list)
    """Today's pages, in place of saved ones that the mended rule does not read."""
    outdated: list[str] = field(default_factory=list)
    """The names of those."""

    @property
    def diff(self) -> str:
        old, new = (re.split(r"\r\n?|\n", decode(one, []).rstrip("\r\n")) for one in (self.rule.source, self.source))
        return "".join(f"{line}\n" for line in unified_diff(old, new, self.rule.file, self.rule.file, lineterm=""))

    def as_data(self) -> dict[str, Value]:
        return {
            "rule": self.rule.file,
            "diff": self.diff,
            "changes": [one._asdict() | {"what_code": one.what.as_data()} for one in self.changes],
            "failures": [
                one._asdict() | one.reason.as_data() | {"what_code": one.what.as_data()} for one in self.failures
            ],
            "differences": [one._asdict() for one in self.differences],
            "notes": self.notes,
            "note_codes": [one.as_data() for one in self.notes],
        }

    def write(self, file: Path, folder: Path) -> None:
        """The rule first: should this be cut short, the next repair finds it working and saves the pages."""
        try:
            if file.read_bytes() != self.rule.source:
                raise Trouble(Reason("repair.file_changed", file=file))
            with Replacement(file.resolve()) as replacement:
                replacement.file.write(self.source)
        except OSError as error:
            raise Trouble(Reason("input.not_written", path=file, error=error.strerror)) from error
        for page in self.refreshed:
            write_page(folder, page)
        for name in set(self.outdated) - {page.name for page in self.refreshed}:
            retire_page(folder, name)


def described(item: Filter) -> Reason:
    if isinstance(item, Field | Record):
        return Reason("repair.the_record" if isinstance(item, Record) else "repair.the_field", name=item.name)
    if isinstance(item, Follow):
        return Reason("repair.the_follow", page=item.page)
    return Reason("repair.the_element", tag=item.kind if isinstance(item, Noting) else type(item).__name__.lower())


def mended_source(rule: Rule, mends: Mapping[Filter, Mend]) -> bytes:
    places, edits = places_of(rule), dict[int, list[Edit]]()
    for old, (new, *_) in mends.items():
        for number, before, after in zip(places[old].selectors, old.selectors, new.selectors, strict=True):
            edits[number] = list(_edits(before, after))
        if isinstance(old, Each) and isinstance(new, Each) and old.until != new.until:
            edits[places[old].selectors[0]].append(Edit("until", "until", new.until))
        if isinstance(old, Field) and isinstance(new, Field):
            for number, was, css in zip(places[old].removes, old.removes, new.removes, strict=True):
                edits[number] = [Edit("css", "css", css)] * (was != css)
    return edited(rule.source, {number: listed for number, listed in edits.items() if listed})


def _edits(before: Selector, after: Selector) -> Iterator[Edit]:
    def parts(one: Selector) -> list[tuple[str | None, str | None]]:
        pattern = ("like", one.like) if one.like is not None else ("regex", one.regex)
        pairs = [(one.kind, one.query if one.kind else None), ("attr", one.attribute), pattern]
        return [(None, None) if value is None else (name, value) for name, value in pairs]

    for old, new in zip(parts(before), parts(after), strict=True):
        if old != new:
            yield Edit(old[0], new[0] or "", new[1])
