"""Which records are there again, under another identity or with some values changed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import orjson

_WORD = re.compile(r"[^\W\d_]{2}")


def _values(data: bytes, fields: Collection[str] | None) -> dict[int, int]:
    """The size of each, by its hash. Numbers and dates change and coincide, so they count only where no words do."""
    chosen = [(name, one) for name, one in orjson.loads(data).items() if one and (fields is None or name in fields)]
    texts = [(name, one) for name, one in chosen if isinstance(one, str) and _WORD.search(one)]
    return {hash(pair): len(pair[1]) for pair in texts or [(name, str(one)) for name, one in chosen]}


def recurring(
    old: Iterable[bytes], new: Iterable[bytes], others: Iterable[bytes] = (), fields: Collection[str] | None = None
) -> Iterator[bool]:
    """For each old record: whether half of what is its own, by number or by size, is in a new one.

    A value is not its own if another old record, several new ones or any of the `others` have it.
    """
    records = [_values(data, fields) for data in old]
    had = Counter(value for values in records for value in values)
    met = Counter(value for data in new for value in _values(data, fields) if value in had)
    had.update(value for data in others for value in _values(data, fields) if value in had)
    for values in records:
        own = {value: size for value, size in values.items() if had[value] == 1 and met[value] <= 1} or values
        found = [size for value, size in own.items() if met[value]]
        yield 2 * len(found) >= len(own) or 2 * sum(found) >= sum(own.values())
