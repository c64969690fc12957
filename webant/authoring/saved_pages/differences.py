"""How the results of a page differ from the expected ones, value by value."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, TypeGuard

from webant.job.inputs.saved_page import Results
from webant.values.codec import Value, identity_of, is_empty, text_of, to_json

_COMMON = 20
"""A value that so many rows share does not tell which is which."""
Row = dict[str, Value]
_Placed = tuple[str, Row]


class Difference(NamedTuple):
    kind: str
    """changed, missing, extra, or order if the same things come in another one."""
    place: str
    """The record, link or note, as in `tea GR-01` or `tea GR-01 > steeps 2`."""
    field: str | None = None
    """None where the whole of it is meant."""
    expected: Value = None
    found: Value = None


def differences(expected: Results, found: Results, rejected: Sequence[Row] = ()) -> list[Difference]:
    """`rejected` records are not results, but show which field an expected one has lost."""
    listed: list[Difference] = []
    for name in dict.fromkeys(one["record"] for one in (*expected.records, *found.records)):
        old, new, lost = (
            [one for one in rows if one["record"] == name] for rows in (expected.records, found.records, rejected)
        )
        listed += _records(name, old, new, lost)
    listed += _links(expected.links, found.links)
    for kind in {**expected.noted, **found.noted}:
        listed += _fields(f"<{kind}>", expected.noted.get(kind, {}), found.noted.get(kind, {}))
    return listed


def paired(
    old: Sequence[Row], new: Sequence[Row], identities: Sequence[Callable[[Row], Hashable]] = ()
) -> dict[int, int]:
    """Which new row each old one has become, if any: by identity, then by equal values, then by its place."""
    pairs: dict[int, int] = {}
    for identity in (*identities, _text):
        taken, waiting = set(pairs.values()), defaultdict[Hashable, deque[int]](deque)
        for number, row in enumerate(new):
            if number not in taken and (key := identity(row)) is not None:
                waiting[key].append(number)
        for number, row in enumerate(old):
            if number not in pairs and (same := waiting.get(identity(row))):
                pairs[number] = same.popleft()
    taken, holders = set(pairs.values()), defaultdict(list)
    for number, row in enumerate(new):
        for value in _values(row) if number not in taken else ():
            holders[value].append(number)
    likely = []
    for number, row in enumerate(old):
        if number not in pairs:
            values = _values(row)
            shared = Counter(other for one in values if len(holders[one]) < _COMMON for other in holders[one])
            likely += [
                (-count, abs(number - other), number, other)
                for other, count in shared.items()
                if 2 * count >= min(len(values), len(_values(new[other])))
            ]
    for *_, number, other in sorted(likely):
        if number not in pairs and other not in taken:
            pairs[number] = other
            taken.add(other)
    if len(old) == len(new):
        pairs |= {number: number for number in range(len(old)) if number not in pairs and number not in taken}
    return pairs


def _text(value: Value) -> bytes:
    return to_json(value, sort=True)


def _values(row: Row) -> list[tuple[str, bytes]]:
    return [(name, _text(value)) for name, value in row.get("fields", row).items() if not is_empty(value)]


def _records(name: str, old: list[Row], new: list[Row], rejected: list[Row]) -> Iterator[Difference]:
    def place(record: Row, number: int) -> str:
        return f"{name} {' '.join(map(text_of, record['key'].values())) if record.get('key') else number + 1}"

    pairs = paired(old, new, [lambda row: identity_of(row["key"]) if row.get("key") else None])
    lost = [number for number in range(len(old)) if number not in pairs]
    remains = {lost[one]: rejected[other] for one, other in paired([old[one] for one in lost], rejected).items()}
    for number, record in enumerate(old):
        other = new[pairs[number]] if number in pairs else remains.get(number)
        changed = list(_fields(place(record, number), record["fields"], other["fields"])) if other else []
        if other and number in pairs and not changed and record.get("key") != other.get("key"):
            changed = [Difference("changed", place(record, number), "(key)", record.get("key"), other.get("key"))]
        yield from changed or [Difference("missing", place(record, number), None, record["fields"])] * (
            number not in pairs
        )
    yield from _extra_and_order(name, pairs, [(place(one, number), one["fields"]) for number, one in enumerate(new)])


def _links(old: list[Row], new: list[Row]) -> Iterator[Difference]:
    def flat(link: Row) -> Row:
        sent = {name: value for name, value in link.items() if name not in ("values", "url")}
        return {
            "fields": {"url": link["url"]},
            "rest": sent | {f"values.{name}": one for name, one in link.get("values", {}).items()},
        }

    before, after = list(map(flat, old)), list(map(flat, new))
    pairs = paired(before, after, [_text, lambda row: row["fields"]["url"]])
    pairs = {number: other for number, other in pairs.items() if old[number]["url"] == new[other]["url"]}
    listed = ([(f"link {one['fields']['url']}", one["rest"]) for one in links] for links in (before, after))
    return _compared("links", pairs, *listed)


def _compared(name: str, pairs: dict[int, int], old: list[_Placed], new: list[_Placed]) -> Iterator[Difference]:
    for number, (place, row) in enumerate(old):
        if number in pairs:
            yield from _fields(place, row, new[pairs[number]][1])
        else:
            yield Difference("missing", place, None, row)
    yield from _extra_and_order(name, pairs, new)


def _extra_and_order(name: str, pairs: dict[int, int], new: list[_Placed]) -> Iterator[Difference]:
    taken = set(pairs.values())
    yield from (Difference("extra", place, found=row) for n, (place, row) in enumerate(new) if n not in taken)
    places = [pairs[number] for number in sorted(pairs)]
    if places != sorted(places):
        yield Difference("order", name)


def _fields(place: str, old: Row, new: Row) -> Iterator[Difference]:
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if name not in old or name not in new:
            yield Difference("missing" if name in old else "extra", place, name, before, after)
        elif _are_rows(before) and _are_rows(after):
            yield from _rows(f"{place} > {name}", before, after)
        elif before != after or isinstance(before, bool) != isinstance(after, bool):
            yield Difference("changed", place, name, before, after)


def _are_rows(value: Value) -> TypeGuard[list[Row]]:
    return isinstance(value, list) and all(isinstance(one, dict) for one in value)


def _rows(place: str, old: list[Row], new: list[Row]) -> Iterator[Difference]:
    pairs = paired([{"fields": row} for row in old], [{"fields": row} for row in new])
    listed = ([(f"{place} {number}", row) for number, row in enumerate(rows, 1)] for rows in (old, new))
    return _compared(place, pairs, *listed)
