"""What a rule would touch, worked out without running it.

People compare two versions of a rule by this. So whatever decides where a request, a secret or a record goes is in it
as the rule writes it, and the selectors that only read a page are not.
"""

from collections.abc import Iterable, Iterator

from webant.language.model import Field, Linking, Noting, Publish, Rule, Start
from webant.language.records import RecordKind, record_kinds
from webant.language.scopes import uses
from webant.sharing.reach.quotes import clipped, mark, written_pairs
from webant.sharing.reach.requests import Requests

Reach = dict[str, list[str]]
"""Every heading, with its entries. They hold the rule's own text, which is not yet `printable`."""


def reach(rule: Rule) -> Reach:
    requests, kinds = Requests(rule), record_kinds(rule, [])
    outside = [one for one in rule.publishes if one.folder or not _is_file(one)]
    found: dict[str, Iterable[str]] = {
        "params": (
            one.name + f" (a {one.type})" * (one.type != "text")
            if one.default is None
            else f"{one.name} (default {one.default!r})"
            for one in rule.params
        ),
        "hosts": requests.hosts(),
        "starts": requests.starts(),
        "boundary": requests.boundary(),
        "login": requests.login(),
        "requests": requests.others(),
        "browser": requests.browser(),
        "pace": _pace(rule),
        "secrets": requests.secrets(),
        "reads": (_read(start) + requests.ranges(start) for start in rule.starts if start.driver or start.folder),
        "files": _files(rule),
        "tables": _tables(rule, kinds),
        "queries": (
            f"{_one_line(column.query)} in {one.database or '--db'}"
            for one in rule.publishes
            for column in one.columns
            if column.query
        ),
        "sends": (
            f'"{one.record}" records to '
            + (_plug_in(one) + _place(one) if one.is_plug_in else requests.receiver(one))
            + _removals(one)
            for one in rule.publishes
            if one.is_plug_in or one.driver == "url"
        ),
        "content": [*(_content(one, rule, kinds) for one in outside), *(_params_read(rule) if outside else ())],
    }
    return {heading: list(dict.fromkeys(entries)) for heading, entries in found.items()}


def _pace(rule: Rule) -> Iterator[str]:
    if rule.limits.concurrency is not None:
        yield f"{rule.limits.concurrency} requests to a host at a time"
    if rule.limits.delay is not None:
        yield f"{rule.limits.delay:g} s between requests"


def _is_file(publish: Publish) -> bool:
    return publish.driver in ("file", "template")


def _files(rule: Rule) -> Iterator[str]:
    yield from (one.destination + _place(one) + _removals(one) for one in rule.publishes if _is_file(one))
    for item in rule.filters():
        if isinstance(item, Field) and item.downloads:
            yield f"downloads, in {f'the folder {item.folder}' if item.folder else 'files/'}"
        elif isinstance(item, Noting) and item.kind == "mirror":
            yield "a copy of the site, in mirror/" + f" (with mirror.warc.gz: {item.warc})" * bool(item.warc)
        elif isinstance(item, Noting) and item.kind == "classify":
            yield "catalogue.html"


def _tables(rule: Rule, kinds: dict[str, RecordKind]) -> Iterator[str]:
    def names(table: str, kind: RecordKind) -> Iterator[str]:
        yield table
        for name, member in kind.members.items():
            if isinstance(member, RecordKind):
                yield from names(f"{clipped(table)}_{name}", member)

    for one in rule.publishes:
        if one.driver == "table":
            yield from (name + _place(one) + _removals(one) for name in names(one.destination, _kind(one, kinds)))
    for item in rule.filters():
        if isinstance(item, Noting) and item.kind == "index":
            yield "those of the site index" + f" in the database {item.database}" * bool(item.database)
            if item.hosts_database:
                yield f"the hostlist in the database {item.hosts_database}"


def _place(publish: Publish) -> str:
    places = {"database": publish.database, "folder": publish.folder}
    return "".join(f" in the {type} {name}" for type, name in places.items() if name)


def _removals(publish: Publish) -> str:
    return {"delete": " (deletes missing records)", "mark": " (marks missing records)"}.get(publish.missing, "")


def _kind(publish: Publish, kinds: dict[str, RecordKind]) -> RecordKind:
    top, *below = publish.record.split(".")
    kind = kinds[top]
    for name in below:
        member = kind.members[name]
        assert isinstance(member, RecordKind)
        kind = member
    return kind


def _fields(kind: RecordKind) -> str:
    return ", ".join(
        f"{name} ({_fields(member)})" if isinstance(member, RecordKind) else name
        for name, member in kind.members.items()
    )


def _content(publish: Publish, rule: Rule, kinds: dict[str, RecordKind]) -> str:
    """What a target outside the job folder is given, and which of its rows that may overwrite."""
    kind = _kind(publish, kinds)
    columns = ", ".join(
        column.name
        + (
            f" = {column.value.source!r}"
            if column.value
            else f" = the query {mark(column.query)}"
            if column.query
            else ""
        )
        + " (once)" * (not column.updates)
        for column in publish.columns
    )
    shared = {template.name: template.text for template in rule.templates}
    parts = [
        f'"{publish.record}": {columns or clipped(_fields(kind), 2000)}',
        f"by the key {clipped(' '.join(publish.key or kind.key))}" if publish.key or kind.key else "",
        f"if {publish.condition.source}" if publish.condition else "",
        "new rows only" * (not publish.updates),
        *(f"through the template {mark(one.text or shared.get(one.name, ''))}" for one in publish.templates),
    ]
    target = publish.destination or f"the plug-in {publish.driver}"
    return f"{target}{_place(publish)} gets {'; '.join(filter(None, parts))}"


def _params_read(rule: Rule) -> Iterator[str]:
    read = {name for item in rule.filters() if not isinstance(item, Linking) for name in uses(item)}
    return (f"a record may hold the param {name}" for name in rule.params_of("text") if name in read)


def _read(start: Start) -> str:
    if start.is_plug_in:
        return _plug_in(start)
    options = {pair.name: pair.value.source for pair in start.options}
    if "db" in options:
        return f"{_one_line(options['query'])} in the database {options['db']}"
    which = start.url.source if start.folder else options.get("glob")
    return f"the folder {start.folder or options['folder']}" + f" ({which})" * bool(which)


def _plug_in(user: Start | Publish) -> str:
    return " ".join([f"the plug-in {user.driver}", *written_pairs(user.options)])


def _one_line(query: str) -> str:
    """Where a comment ends at a line break, that break decides what the query does."""
    return query.strip() if "--" in query or "#" in query else " ".join(query.split())
