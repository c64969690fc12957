"""Gives rows to a table, and notes in the store which of them the job wrote and which have been there."""

from collections.abc import Container, Mapping, Sequence

from webant.store.published import Entry, PublishedRows
from webant.targets.changes import Merging, Outcome
from webant.targets.driver import Row


class Merger:
    """`trusts_unnoted` says that the rows which an earlier version of webant claimed were all written."""

    def __init__(self, table: Merging, published: PublishedRows, *, is_dry: bool, trusts_unnoted: bool) -> None:
        self._table, self._published = table, published
        self._is_dry, self._trusts_unnoted = is_dry, trusts_unnoted

    def merge(
        self, rows: Sequence[Row], entries: Mapping[str, Entry], missing: set[str], restored: Container[str]
    ) -> Outcome:
        """Raises Trouble. The `missing` rows change only if they are the job's own; the `restored` count as new."""
        own = {identity for identity, entry in entries.items() if entry.is_own}
        receipts = {
            identity: entry.receipt
            for identity, entry in entries.items()
            if identity not in restored and (entry.receipt is not None or self._trusts_unnoted)
        }
        claimed: dict[str, bytes] = {}

        def claim(some: dict[str, bytes]) -> None:
            self._published.put(some)
            claimed.update(some)

        outcome = self._table.merge(rows, None if self._is_dry else claim, missing - own, receipts)
        # The claim to someone else's row lapses if the database refuses the commit.
        lapsed = {row.identity for row, _ in outcome.refusals} & (claimed.keys() - own)
        self._published.forget(lapsed - entries.keys())
        own = (own | claimed.keys()) - outcome.deleted - lapsed
        noted = {identity: (entry.is_own, entry.receipt) for identity, entry in entries.items()}
        noted |= {identity: (True, receipt) for identity, receipt in claimed.items()}
        news: dict[bool, dict[str, bytes]] = {True: {}, False: {}}
        for identity, receipt in (outcome.receipts | {one: claimed[one] for one in lapsed & entries.keys()}).items():
            if noted.get(identity, (False, b"")) != (identity in own, receipt):
                news[identity in own][identity] = receipt
        for is_own, some in news.items():
            self._published.put(some, is_own=is_own)
        return outcome

    def withdraw(self, rows: Sequence[Row]) -> Outcome:
        """Raises Trouble."""
        return self._table.withdraw(rows, is_dry=self._is_dry)
