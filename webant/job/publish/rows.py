"""Makes the rows of one <publish> from stored records."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from webant.errors import Unreadable
from webant.language.model import Publish, TargetColumn
from webant.language.records import MISSING_SINCE
from webant.language.shapes import POSITION, RowShape, field_in
from webant.language.templates import look_up
from webant.reasons import Reason
from webant.store.records import Stored
from webant.targets.driver import Row
from webant.values.codec import Names, Value, identity_of

if TYPE_CHECKING:
    from webant.targets.lookups import Lookups

Fields = dict[str, Value]


class Shaped(NamedTuple):
    row: Row
    """Its identity is empty if its key could not be worked out."""
    is_chosen: bool = True
    is_missing: bool = False
    fault: Reason | None = None
    is_awaiting: bool = False
    """In a dry run: it lacks only what a real run would have put in another table."""


class Shaper:
    def __init__(self, publish: Publish, shape: RowShape, names: Names, lookups: "Lookups | None") -> None:
        self._publish, self._shape, self._names, self._lookups = publish, shape, names, lookups
        self._plain = {column: field_in(column) for column in publish.columns}
        is_nested = len(shape.levels) > 1
        self._is_as_stored = not (is_nested or publish.columns or publish.key or publish.condition)
        self._is_as_stored &= publish.missing != "mark"
        # A condition on params or dates may turn against a record that is as it always was, and takes no row back.
        self._takes_back = publish.condition is None or publish.condition.names <= shape.in_sight.keys()
        self.may_repeat_keys = bool(publish.key) or is_nested
        self.awaited: set[str] = set()
        """The columns whose queries may find nothing only because this is a dry run."""

    def rows(self, record: Stored) -> Iterator[Shaped]:
        """Those to publish, and those that are not chosen but stay if they were published before. Raises Trouble."""
        missing, since = self._publish.missing, record.missing_since
        if missing == "delete" and since:
            return
        if self._is_as_stored:
            yield Shaped(Row(self._shape.kind, record.identity, record.data))
            return
        whole = Row(self._shape.levels[0].kind, record.identity, record.data)
        mark = {MISSING_SINCE: since and datetime.fromisoformat(since)} if missing == "mark" else {}
        for fields, key, context in self._descend(1, whole.fields, whole.key, whole.key | whole.fields | mark):
            if shaped := self._shaped(fields, key, context, bool(since and mark)):
                yield shaped

    def _descend(
        self, depth: int, fields: Fields, key: Fields, context: Fields
    ) -> Iterator[tuple[Fields, Fields, Fields]]:
        levels = self._shape.levels
        if depth == len(levels):
            yield fields, key, context
            return
        level, parent = levels[depth], levels[depth - 1].kind.name
        outer = context if parent in self._names else {parent: key | fields} | context
        for position, (inner, inner_key) in enumerate(level.keyed(fields.get(level.kind.name), key.values()), 1):
            own = dict.fromkeys(level.kind.members) | inner
            yield from self._descend(depth + 1, inner, inner_key, outer | {POSITION: position} | inner_key | own)

    def _shaped(self, own: Fields, own_key: Fields, context: Fields, is_missing: bool) -> Shaped | None:
        publish, shape, names = self._publish, self._shape, {**self._names, **context}
        faults: list[Reason] = []
        try:
            is_chosen = publish.condition is None or bool(publish.condition.value(names))
        except Unreadable as error:
            is_chosen = False
            faults.append(Reason.of(error))
        if not (is_chosen or faults) and self._takes_back:
            return None
        fields = {} if publish.columns else dict(own)
        for column in publish.columns:
            try:
                if is_chosen or column.name in publish.key:
                    fields[column.name] = self._value(column, names)
            except Unreadable as error:
                faults += [Reason.of(error)] * is_chosen
        if MISSING_SINCE in shape.kind.members and publish.missing == "mark":
            fields.setdefault(MISSING_SINCE, context[MISSING_SINCE])
        key = dict(zip(shape.key_names, own_key.values(), strict=False))
        key |= {name: (fields if publish.columns else context).get(name) for name in publish.key}
        if is_chosen and not faults and any(fields[name] is None for name in self.awaited):
            return Shaped(Row.of(shape.kind, identity_of(key), fields), False, is_awaiting=True)
        if empty := [name for name, value in key.items() if value is None or (publish.key and value == "")]:
            is_looked_up = any(one.query for one in publish.columns if one.name == empty[0])
            faults += [
                Reason("publish.key_not_found" if is_looked_up else "publish.key_empty", name=empty[0])
            ] * is_chosen
        identity = "" if empty else identity_of(key)
        if faults or not is_chosen:
            return Shaped(Row.of(shape.kind, identity, own), False, fault=faults[0] if faults else None)
        return Shaped(Row.of(shape.kind, identity, fields, context), is_missing=is_missing)

    def _value(self, column: TargetColumn, names: Names) -> Value:
        if name := self._plain[column]:
            return look_up(names, name)
        if column.value:
            return column.value.value(names)
        assert self._lookups
        return self._lookups.value(column, names)
