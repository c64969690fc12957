"""Knows which records a run has already, by their MD5, in memory that does not grow with the run."""

from collections.abc import Callable, Iterable

_BITS = 2**24


class Digests:
    """`is_stored` asks the store. Where it can hold only what was added here, a Bloom filter spares most questions."""

    def __init__(self, is_stored: Callable[[bytes], bool], *, knows_all: bool) -> None:
        self._is_stored, self._knows_all = is_stored, knows_all
        self._uncommitted: set[bytes] = set()
        self._filter = bytearray(_BITS // 8)

    def __contains__(self, digest: bytes) -> bool:
        bit = int.from_bytes(digest[:3])
        if self._knows_all and not self._filter[bit >> 3] & 1 << (bit & 7):
            return False
        return digest in self._uncommitted or self._is_stored(digest)

    def add(self, digest: bytes) -> None:
        bit = int.from_bytes(digest[:3])
        self._filter[bit >> 3] |= 1 << (bit & 7)
        self._uncommitted.add(digest)

    def committed(self, digests: Iterable[bytes]) -> None:
        self._uncommitted.difference_update(digests)

    def forget_uncommitted(self) -> None:
        self._uncommitted.clear()
