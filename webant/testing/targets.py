"""The contract of a target driver, as pytest tests. Subclass `TargetContract` under a name that begins with Test."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from webant.drivers.grants import Grants
from webant.job.publish.destinations import destination_of
from webant.language.reader import read_rule
from webant.language.records import record_kinds
from webant.targets.driver import Refusal, Row, Target, open_target
from webant.values.codec import Value, identity_of, text_of

_RULE = """<rule version="1" name="contract">{params}
<start url="https://example.org/" page="p"/>
<page name="p"><record name="item" key="id">
  <field name="id" css="a"/><field name="title" css="b"/><field name="stock" css="i" type="integer"/>
  <field name="price" css="u" type="decimal"/><field name="day" css="s" type="date"/>
</record></page>
{publish}</rule>"""
_AWKWARD = (
    "龙井 🍵 é",
    'it\'s "quoted" \\ %s :name ?',
    "'); DROP TABLE items; --",
    "<b>&amp;</b>",
    "{{ 1 + 1 }}",
    "007",
)
Record = dict[str, Value]


def item(key: object, **changes: Value) -> Record:
    """A record of the contract's rule."""
    usual = {"title": f"Tea {key}", "stock": 7, "price": Decimal("12.25"), "day": date(2026, 3, 4)}
    return {"id": str(key)} | usual | changes


class TargetContract:
    """A subclass gives `publish` and `read`, and `grants` if its <publish> uses params."""

    folder: Path
    """A new job folder for each test."""

    def publish(self) -> str:
        """A <publish record="item" ...> for a target that is empty when the test begins."""
        raise NotImplementedError

    def read(self) -> Iterable[Mapping[str, Any]]:
        """The rows that the target holds, in any order, typed or as text."""
        raise NotImplementedError

    def grants(self) -> Grants:
        """The rule gets a param for each name, secret, folder and database in these."""
        return Grants()

    @pytest.fixture(autouse=True)
    def _job_folder(self, tmp_path: Path) -> None:
        self.folder = tmp_path

    def open(self) -> Target:
        grants = self.grants()
        given = {"text": grants.names, "secret": grants.secrets, "folder": grants.folders, "database": grants.databases}
        params = "".join(f'<param name="{name}" type="{kind}"/>' for kind, names in given.items() for name in names)
        rule = read_rule(_RULE.format(params=params, publish=self.publish()))
        database = f"sqlite:///{self.folder / 'data.db'}"
        destination = destination_of(rule.publishes[0], rule, record_kinds(rule, []), self.folder, database, grants)
        self._kind = destination.kind
        return open_target(destination.publish.driver, destination)

    def rows(self, records: Iterable[Record]) -> list[Row]:
        return [Row.of(self._kind, identity_of({"id": record["id"]}), record) for record in records]

    def run(self, *batches: Sequence[Record], removed: Sequence[str] = ()) -> list[Refusal]:
        """Do with a new target what a run does."""
        with closing(self.open()) as target:
            refusals = [refusal for batch in batches for refusal in target.write(self.rows(batch))]
            if target.live:
                target.remove([{"id": key} for key in removed])
            target.finish()
        return refusals

    def assert_holds(self, *records: Record) -> None:
        held, wanted = (sorted(map(_comparable, side)) for side in (self.read(), records))
        assert held == wanted, f"the target holds {held!r:.1000}, not {wanted!r:.1000}"

    def test_rows_arrive_with_their_values(self) -> None:
        records = [item(1), item(2, stock=-(2**40), price=Decimal("0.001")), item(3, stock=0)]
        assert self.run(records[:2], [], records[2:]) == []
        self.assert_holds(*records)

    def test_null_stays_empty(self) -> None:
        record = item(1, title=None, stock=None, price=None, day=None)
        assert self.run([record]) == []
        self.assert_holds(record)

    def test_text_stays_text(self) -> None:
        records = [item(number, title=text) for number, text in enumerate(_AWKWARD)]
        assert self.run(records) == []
        self.assert_holds(*records)

    def test_keys_that_are_alike_stay_apart(self) -> None:
        long = "".join(chr(0x4E00 + number * number % 20011) for number in range(3000))
        records = [item(key) for key in ("e", "E", "é", "e ", "7", "007", f"{long}a", f"{long}b")]
        for _ in range(2):
            assert self.run(records) == []
        self.assert_holds(*records)

    def test_a_repeat_is_harmless_and_a_change_replaces_its_row(self) -> None:
        self.run([item(1), item(2)])
        self.run([item(1), item(2, title="New", stock=None)])
        self.assert_holds(item(1), item(2, title="New", stock=None))

    def test_a_row_that_is_taken_back_is_gone(self) -> None:
        self.run([item(1), item(2)])
        for _ in range(2):
            self.run([item(2)], removed=["1", "never written"])
        self.assert_holds(item(2))

    def test_a_row_is_held_or_refused_with_a_reason_and_stops_no_other(self) -> None:
        records = [item(1), item(2, title="long " * 20_000 + "end"), item(3)]
        reasons = {refusal.row.key["id"]: refusal.reason for refusal in self.run(records)}
        assert reasons.keys() <= {"2"}
        assert all(reasons.values())
        self.assert_holds(*(record for record in records if record["id"] not in reasons))

    def test_a_run_that_breaks_off_loses_nothing(self) -> None:
        self.run([item(1)])
        with closing(self.open()) as target:
            target.write(self.rows([item(2)]))
        if not target.live:
            self.assert_holds(item(1))
        self.run([item(1), item(2)])
        self.assert_holds(item(1), item(2))

    def test_opening_changes_nothing_and_shows_no_secret(self) -> None:
        self.run([item(1)])
        with closing(self.open()) as target:
            assert target.location
            assert not any(secret in target.location for secret in self.grants().secrets.values())
        self.assert_holds(item(1))


def _comparable(row: Mapping[str, Any]) -> tuple[str, ...]:
    key, title, stock, price, day = (text_of(row.get(name)) for name in item(0))
    return key, title, *(number and text_of(Decimal(number).normalize()) for number in (stock, price)), day[:10]
