"""How a record and its nested records lie in tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from webant.language.records import Column, RecordKind
from webant.language.shapes import Level
from webant.values.codec import Value


@dataclass(slots=True)
class Layout:
    """One table. A nested record's has its parent's key columns, and then its own key or its position."""

    table: str
    level: Level
    columns: dict[str, Column]
    key: tuple[str, ...]
    children: dict[str, "Layout"] = field(default_factory=dict)

    def tables(self) -> Iterator["Layout"]:
        yield self
        for child in self.children.values():
            yield from child.tables()

    def rows(self, fields: dict[str, Value], key: dict[str, Value]) -> Iterator[tuple[str, dict[str, Value]]]:
        """The table and values of each row that one record makes, its own first."""
        row = fields | key
        nested = [(child, row.pop(name, None)) for name, child in self.children.items()]
        yield self.table, row
        for child, members in nested:
            for inner, inner_key in child.level.keyed(members, [row.get(column) for column in self.key]):
                yield from child.rows(inner, inner_key)


def lay_out(table: str, level: Level) -> Layout:
    members = level.kind.members
    own = {name: member for name, member in members.items() if isinstance(member, Column)}
    columns = {name: column for name, column in level.key.items() if name not in own} | own
    layout = Layout(table, level, columns, tuple(level.key))
    for name, member in members.items():
        if isinstance(member, RecordKind):
            layout.children[name] = lay_out(f"{table}_{name}", level.nested(member))
    return layout
