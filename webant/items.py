"""The item that pipelines and spider middlewares see."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from scrapy.exceptions import DropItem

from webant.extraction.results import Found
from webant.store.visits import Outcome, Version
from webant.values.codec import Value


class Record(dict[str, Value]):
    """A record's fields. `name` is the record's name in the rule, and `url` that of its page."""

    __slots__ = ("name", "url")

    def __init__(self, fields: dict[str, Value], name: str = "", url: str = "") -> None:
        super().__init__(fields)
        self.name = name
        self.url = url

    @classmethod
    def of(cls, record: Found, url: str) -> "Record":
        """With lists and nested records of its own, since the records of a page may share theirs."""
        return cls(_copied(record.fields), record.name, url)


def _copied(value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _copied(member) for name, member in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def fields_of(item: Any) -> dict[str, Value]:
    """Those of an item of any class that Scrapy knows. Raises TypeError for anything else."""
    if isinstance(item, dict):
        return item
    from itemadapter import ItemAdapter

    return ItemAdapter(item).asdict()


class Duplicate(DropItem):
    def __init__(self) -> None:
        super().__init__("the run has this record already", log_level="DEBUG")


@dataclass(slots=True)
class ItemContext:
    """What webant's pipelines know of an item, which a pipeline before them may swap for another object."""

    record: Found
    version: Version
    """The record as it was read, and after the last pipeline as it is to be stored."""
    outcome: Outcome
    """Of its visit."""
    may_be_changed: bool
    """Whether any pipeline reads the fields. If none does, a worker has not sent them along."""
    is_kept: bool = False


item_context: ContextVar[ItemContext | None] = ContextVar("item_context", default=None)
"""None for an item that the rule did not make."""
