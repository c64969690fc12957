"""Tells a row that someone has deleted from one that was never written.

A record's receipt has a mark for each of its rows that has been in a table. The marks of a table that webant made hold
its birth, so none of them matches once it has been dropped and made again.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from hashlib import md5

from webant.values.codec import Value, to_json

_MARK_BYTES = 8


def mark_of(birth: str, table: str, key: Sequence[Value] = ()) -> bytes:
    """`key` is what tells the row from the record's others in that table."""
    return md5(to_json([birth, table, key])).digest()[:_MARK_BYTES] if key else _only_mark(birth, table)


@lru_cache
def _only_mark(birth: str, table: str) -> bytes:
    return md5(to_json([birth, table])).digest()[:_MARK_BYTES]


def marks_in(receipt: bytes) -> set[bytes]:
    return {receipt[start : start + _MARK_BYTES] for start in range(0, len(receipt), _MARK_BYTES)}


def receipt_of(marks: Collection[bytes]) -> bytes:
    return b"".join(sorted(marks))
