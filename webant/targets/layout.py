"""How a record and its nested records lie in tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from webant.language.records import Column, RecordKind
from webant.language.shapes import KEYLESS
from webant.values.codec import Value


@dataclass(slots=True)
class Layout:
    """One table. A nested record's has its parent's key columns, and then its own key or its position."""

    table: str
    kind: RecordKind
    columns: dict[str, Column]
    inherited: tuple[str, ...]
    """The columns that hold the parent's key, in that key's order."""
    own_key: tuple[str, ...]
    children: dict[str, "Layout"] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, ...]:
        return self.inherited + self.own_key

    def tables(self) -> Iterator["Layout"]:
        yield self
        for child in self.children.values():
            yield from child.tables()

    def rows(self, fields: dict[str, Value], key: dict[str, Value]) -> Iterator[tuple["Layout", dict[str, Value]]]:
        """The rows that one record makes, its own first. `key` holds the key columns that are not among its fields."""
        row = dict.fromkeys(self.columns) | fields | key
        nested = {name: row.pop(name, None) for name in self.children}
        yield self, row
        for name, child in self.children.items():
            parent_key = dict(zip(child.inherited, (row[column] for column in self.key), strict=True))
            members = nested[name]
            for position, inner in enumerate(members if isinstance(members, list) else (), 1):
                own = {} if child.own_key == child.kind.key else {child.own_key[0]: position}
                yield from child.rows(inner if isinstance(inner, dict) else {}, parent_key | own)


def lay_out(table: str, kind: RecordKind, parent: Layout | None = None) -> Layout:
    own = {name: member for name, member in kind.members.items() if isinstance(member, Column)}
    inherited: dict[str, Column] = {}

    def free(name: str, prefix: str) -> str:
        while name.lower() in {other.lower() for other in (*kind.members, *inherited)}:
            name = prefix + name
        return name

    if parent is None:
        key = {name: kind.key_columns[name] for name in kind.key} or {KEYLESS: Column("text")}
    else:
        for name in parent.key:
            is_clear = name in parent.inherited or name != "position"
            inherited[free(name if is_clear else f"{parent.kind.name}_{name}", f"{parent.kind.name}_")] = (
                parent.columns[name]
            )
        keyed = kind.key and all(name in own for name in kind.key)
        key = {name: own[name] for name in kind.key} if keyed else {free("position", "_"): Column("integer")}
    columns = inherited | {name: column for name, column in key.items() if name not in own} | own
    layout = Layout(table, kind, columns, tuple(inherited), tuple(key))
    for name, member in kind.members.items():
        if isinstance(member, RecordKind):
            layout.children[name] = lay_out(f"{table}_{name}", member, layout)
    return layout
