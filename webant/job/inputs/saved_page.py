"""A saved page: its documents, what its reading needs, and the results that it should give."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from webant.errors import Unreadable, quoted
from webant.extraction.needs import Lack
from webant.extraction.results import Ask
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import Value, text_of

FORMAT = 1
_T = TypeVar("_T")
_KINDS: dict[type, Reason] = {
    str: Reason("input.kind_text"),
    int: Reason("input.kind_whole_number"),
    list: Reason("input.kind_list"),
    dict: Reason("input.kind_object"),
}
_LACKS = ("dead", "skipped", "refused", "failed")


@dataclass(frozen=True, slots=True)
class SavedDocument:
    url: str
    body: bytes
    content_type: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 200
    kind: str | None = None
    """pdf, mp3 or other, if it was read as a file."""


class Request(NamedTuple):
    """An Ask without its headers, which may hold credentials."""

    url: str
    method: str = "GET"
    body: str = ""

    @classmethod
    def of(cls, ask: Ask) -> "Request":
        return cls(ask.address, ask.method, ask.body.decode(errors="backslashreplace"))

    def as_data(self) -> dict[str, Value]:
        return self._asdict() if self != Request(self.url) else {"url": self.url}

    @classmethod
    def from_data(cls, data: Value) -> "Request":
        return cls(member(data, "url", str), member(data, "method", str, "GET"), member(data, "body", str, ""))


@dataclass(frozen=True, slots=True)
class Results:
    """What a page gives, as JSON has it: dates are text."""

    records: list[dict[str, Value]] = field(default_factory=list)
    """Each has `record` and `fields`, and `key` if it has one."""
    links: list[dict[str, Value]] = field(default_factory=list)
    """Each has `page` and `url`, and where they matter `method`, `body` and `values`."""
    noted: dict[str, dict[str, Value]] = field(default_factory=dict)
    """By <index>, <mirror>, <links> and <classify>."""

    def __bool__(self) -> bool:
        return bool(self.records or self.links or self.noted)


@dataclass(frozen=True, slots=True)
class SavedPage:
    name: str
    """What its files' names begin with."""
    page: str
    read_at: datetime
    document: SavedDocument
    asked: str | None = None
    """The URL that was fetched, before any redirect. None for a page that was saved from a file."""
    params: dict[str, str] = field(default_factory=dict)
    values: dict[str, Value] = field(default_factory=dict)
    """Those that it inherits."""
    opened: dict[Request, SavedDocument | Lack] = field(default_factory=dict)
    """What `open` and `more` asked for."""
    expected: Results = field(default_factory=Results)

    @property
    def url(self) -> str:
        return self.asked or self.document.url


def member(data: Value, name: str, kind: type[_T], default: _T | None = None) -> _T:
    """Of an object in a saved page's JSON. Raises Unreadable if it is of another kind, or missing with no default."""
    if not isinstance(data, dict):
        raise Unreadable(Reason("saved.not_an_object", data=quoted(text_of(data)), name=name))
    value = data.get(name, default)
    if not isinstance(value, kind):
        raise Unreadable(
            Reason("saved.wrong_member", name=name, kind=_KINDS[kind])
            if name in data
            else Reason("saved.no_member", name=name)
        )
    return value


def texts(data: Value, name: str) -> dict[str, str]:
    found: dict[str, str] = member(data, name, dict, {})
    return {key: member(found, key, str) for key in found}


def address(data: Value, name: str) -> str:
    url = member(data, name, str)
    if not url.startswith((*urls.REMOTE, urls.FILE)) or not urls.fetchable(urls.resolve("", url), from_file=True):
        raise Unreadable(Reason("saved.not_a_url", name=name, url=quoted(url)))
    return url


def moment(data: Value, name: str) -> datetime:
    try:
        found = datetime.fromisoformat(member(data, name, str))
    except ValueError:
        found = datetime.min
    if found.tzinfo is None or not 1970 <= found.year <= 9000:
        raise Unreadable(Reason("saved.not_a_time", name=name))
    return found


def lack_in(data: Value) -> Lack:
    if (kind := member(data, "lack", str)) not in _LACKS:
        raise Unreadable(Reason("saved.wrong_lack", kind=quoted(kind), lacks=list(_LACKS)))
    return Lack(kind, Reason.of(member(data, "reason", str, "")))


def results_in(data: Value) -> Results:
    results = Results(
        member(data, "records", list, []), member(data, "links", list, []), member(data, "noted", dict, {})
    )
    for record in results.records:
        member(record, "record", str), member(record, "fields", dict), member(record, "key", dict, {})
    for link in results.links:
        Request.from_data(link), member(link, "page", str), member(link, "values", dict, {})
    for kind in results.noted:
        member(results.noted, kind, dict)
    return results
