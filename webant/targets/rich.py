"""Marks the values that a rule read as HTML or Markdown, so that a template can write them as that."""

from typing import TypeAlias

from webant.language.file_escapes import Html, Markdown
from webant.language.model import Field, Publish, Record, Rule
from webant.language.records import members_of
from webant.language.shapes import field_in
from webant.values.codec import Value

Marks: TypeAlias = "dict[str, type[str] | Marks | None]"
_BY_READING: dict[str, type[str]] = {"html": Html, "markdown": Markdown}


def marks_of(publish: Publish, rule: Rule) -> Marks:
    """For the names in sight of its rows."""
    members = [one for page in rule.pages for one in members_of(page.filters, with_fields=False)]
    marks: Marks = {}
    *parents, last = publish.record.split(".")
    for name in parents:
        members = _inside(members, name)
        marks |= {name: _marks(members), **_marks(members)}
    marks |= _marks(_inside(members, last))
    marks |= {column.name: marks.get(field_in(column) or "") for column in publish.columns}
    return {name: mark for name, mark in marks.items() if mark}


def _inside(members: list[Field | Record], name: str) -> list[Field | Record]:
    records = (one for one in members if isinstance(one, Record) and one.name == name)
    return [member for record in records for member in members_of(record.filters)]


def _marks(members: list[Field | Record]) -> Marks:
    """A field that records of one name read in different ways is text."""
    marks: Marks = {}
    for name in {one.name for one in members}:
        readings = {one.reading for one in members if isinstance(one, Field) and one.name == name}
        if readings:
            marks[name] = _BY_READING.get(readings.pop()) if len(readings) == 1 else None
        else:
            marks[name] = {inner: mark for inner, mark in _marks(_inside(members, name)).items() if mark}
    return marks


def with_marks(value: Value, mark: "type[str] | Marks | None") -> Value:
    if not mark:
        return value
    if isinstance(value, list):
        return [with_marks(one, mark) for one in value]
    if isinstance(mark, dict):
        is_record = isinstance(value, dict)
        return {name: with_marks(one, mark.get(name)) for name, one in value.items()} if is_record else value
    return mark(value) if isinstance(value, str) else value
