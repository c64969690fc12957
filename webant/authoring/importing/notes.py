"""What a rule does not carry over from its sitemap, or only roughly."""

from dataclasses import dataclass

from webant.errors import quoted
from webant.language.writer import Draft
from webant.reasons import Reason


@dataclass(frozen=True, slots=True)
class Note:
    selector: str | None
    """Its id, or None where the note is about the whole sitemap."""
    message: Reason

    @property
    def reason(self) -> Reason:
        """With the selector's id before it."""
        if self.selector is None:
            return self.message
        return Reason("common.at", place=quoted(self.selector), reason=self.message)

    def __str__(self) -> str:
        return str(self.reason)


class Notes:
    """Each note once, in the order of its making, and the elements that it may stand above."""

    def __init__(self) -> None:
        self._places: dict[Note, Draft | None] = {}
        self._anchors: dict[str | None, list[Draft]] = {}

    def add(self, selector: str | None, message: Reason, above: Draft | None = None) -> None:
        self._places.setdefault(Note(selector, message), above)

    def anchor(self, selector: str, draft: Draft) -> Draft:
        self._anchors.setdefault(selector, []).append(draft)
        return draft

    def write_into(self, drafts: list[Draft], otherwise: Draft) -> tuple[Note, ...]:
        """Makes each a comment on the first of `drafts` that came from its selector."""
        kept = set(map(id, drafts))
        for note, above in self._places.items():
            places = [above] if above else self._anchors.get(note.selector, [])
            draft = next((one for one in places if id(one) in kept), otherwise)
            draft.comment += f" {note}."
        return tuple(self._places)
