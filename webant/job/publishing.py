"""Feeds the targets from committed records."""

import re
import time
from contextlib import closing
from pathlib import Path

from webant.drivers.grants import Grants
from webant.errors import Trouble
from webant.extraction.plan import Plan
from webant.job.destinations import check_lookups, destination_of, guarded
from webant.job.fill import Usual
from webant.job.outlet import ROWS_AT_ONCE, Outlet
from webant.store.records import RecordStore, Stored
from webant.store.visits import Version
from webant.targets.driver import open_target


def check_targets(plan: Plan, folder: Path, database: str, grants: Grants) -> None:
    """Raises Mistake if a destination cannot be right, and Trouble if it does not answer. Nothing is written."""
    for publish in plan.rule.publishes:
        destination = destination_of(publish, plan.rule, plan.kinds, folder, database, grants)
        with guarded(destination, is_opening=True), closing(open_target(publish.driver, destination)) as target:
            if check := getattr(target, "check", None):
                check()
        check_lookups(destination)


def _waits(outlet: Outlet, outlets: list[Outlet]) -> bool:
    """Whether its queries read a table that another fills. Until that is whole, they would find too little."""
    queries = " ".join(column.query or "" for column in outlet.publish.columns)
    tables = (other.publish.destination for other in outlets if other is not outlet and other.publish.driver == "table")
    return any(re.search(rf"\b{re.escape(table)}(?:\b|_)", queries, re.IGNORECASE) for table in tables)


class Publisher:
    def __init__(self, outlets: list[Outlet], records: RecordStore, usual: Usual, *, is_dry: bool) -> None:
        self._records, self._usual = records, usual
        self.outlets = outlets
        self._live = [outlet for outlet in outlets if outlet.is_live and not (is_dry or _waits(outlet, outlets))]
        self._pending: dict[tuple[str, str], Stored] = {}
        self._last_offer = time.monotonic()
        for number, outlet in enumerate(outlets if is_dry else ()):
            outlet.remember(records.in_order(outlet.record), number)

    def committed(self, versions: list[Version]) -> None:
        if not self._live:
            return
        for version in versions:
            _, name, identity, _, data = version
            # Which of several records with one key wins, and whether a blank is part of a collapse, shows at the end.
            if self._records.is_news(version) and not self._usual.is_thin(name, data):
                self._pending.setdefault((name, identity), Stored(name, identity, data))
        if len(self._pending) >= ROWS_AT_ONCE:
            self.offer_pending()

    def offer_if_due(self) -> None:
        if self._pending and time.monotonic() - self._last_offer >= 1:
            self.offer_pending()

    def offer_pending(self) -> None:
        for outlet in self._live:
            outlet.offer(one for one in self._pending.values() if one.name == outlet.record)
        self._pending.clear()
        self._last_offer = time.monotonic()

    def publish_all(self, *, found_something: bool) -> tuple[list[Outlet], list[str]]:
        """The outlets that are now up to date, and why the others are not. With no record, nothing is replaced."""
        done, troubles = [], []
        for outlet in sorted(self.outlets, key=lambda one: _waits(one, self.outlets)):
            if found_something or self._records.has_any(outlet.record):
                try:
                    outlet.match(self._records.in_order(outlet.record))
                    done.append(outlet)
                except Trouble as trouble:
                    troubles.append(
                        f"{trouble}; the records are safe, and the same command publishes them without crawling"
                    )
        return sorted(done, key=self.outlets.index), troubles

    def close(self) -> None:
        for outlet in self.outlets:
            outlet.close()
