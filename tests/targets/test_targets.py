import csv
import json
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
from lxml import etree

from tests.support.rules import rule
from webant.drivers.grants import Grants
from webant.errors import Mistake, Trouble
from webant.language.reader import read_rule
from webant.language.records import record_kinds
from webant.targets.driver import Destination, Row, open_target
from webant.values.codec import identity_of, to_json

FIELDS = """<field name="id" css="a"/><field name="order" css="a" type="decimal"/><field name="day" css="a" type="date"/>
    <field name="tags" css="a" all="true"/><field name="any" json="a"/>
    <record name="notes" css="a"><field name="id" css="a"/>
      <record name="parts" css="a" key="n"><field name="n" css="a" type="integer"/></record></record>"""
RECORD = {"id": "007", "order": Decimal("1.50"), "day": date(2026, 3, 4), "tags": ["茶", "b"], "any": "08"} | {
    "notes": [{"id": "x", "parts": [{"n": 5}]}, {"id": "y", "parts": []}]
}


class Bench:
    def __init__(self, folder):
        self.folder = folder

    def publish(self, name, records, fields=FIELDS, key="id", remove=(), finish=True):
        model = read_rule(rule(f'<record name="r" key="{key}">{fields}</record>'))
        kind, database = record_kinds(model, [])["r"], f"sqlite:///{self.folder / 'data.db'}"
        destination = Destination(name, kind, self.folder, database, model.publishes[0], model, Grants(), self.folder)
        target = open_target("file" if "." in name else "table", destination)
        with closing(target):
            rows = [Row(kind, identity_of({name: one[name] for name in key.split()}), to_json(one)) for one in records]
            refusals = target.write(rows)
            target.remove(remove)
            if finish:
                target.finish()
        return refusals

    def sql(self, script):
        with closing(sqlite3.connect(self.folder / "data.db")) as db, db:
            return [db.execute(query).fetchall() for query in script.split(";;")][-1]

    def csv(self):
        with (self.folder / "r.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_json_has_exact_numbers_and_iso_dates(bench):
    for name in ("r.json", "sub/r.jsonl"):
        bench.publish(name, [RECORD])
    line = (bench.folder / "sub/r.jsonl").read_text(encoding="utf-8")
    assert line.startswith('{"id":"007","order":1.50,"day":"2026-03-04","tags":["茶","b"],')
    assert json.loads((bench.folder / "r.json").read_bytes()) == [json.loads(line)]


@pytest.mark.parametrize(
    ("name", "text"), [("r.json", "[]\n"), ("r.jsonl", ""), ("r.csv", "\ufeffid,order,day,tags,any,notes\n")]
)
def test_no_rows_make_a_valid_file(bench, name, text):
    bench.publish(name, [])
    assert (bench.folder / name).read_text(encoding="utf-8") == text


def test_csv_cells_stay_text(bench):
    texts = ["=1+1", "@a", "+1 2", "-a", " =b", 'a,"b"\nc', "-5"]
    bench.publish("r.csv", [RECORD | {"id": text, "order": Decimal("-2")} for text in texts])
    assert [row["id"] for row in bench.csv()] == ["'=1+1", "'@a", "'+1 2", "'-a", "' =b", 'a,"b"\nc', "-5"]
    assert (bench.csv()[0]["order"], json.loads(bench.csv()[0]["tags"])) == ("-2", ["茶", "b"])


def test_a_field_that_a_pipeline_adds_gets_a_column(bench):
    records = [RECORD | {"id": "a\nb"}, RECORD | {"extra": 1}]
    bench.publish("r.csv", records)
    bench.publish("r", records)
    assert [(row["id"], row["extra"]) for row in bench.csv()] == [("a\nb", ""), ("007", "1")]
    assert bench.sql("SELECT extra FROM r") == [(None,), (1,)]


def test_xml_is_well_formed_whatever_was_collected(bench):
    bench.publish("r.xml", [RECORD | {"id": "<a>&\0]]>", "any": {"1 a": None, "2 b": True}}])
    (record,) = etree.parse(bench.folder / "r.xml").getroot()
    assert record.findtext("id") == "<a>&\ufffd]]>"
    assert record.xpath("tags/item/text() | notes/item/parts/item/n/text() | any/*/text()") == ["茶", "b", "true", "5"]


def test_an_unfinished_file_replaces_nothing(bench):
    bench.publish("r.csv", [RECORD])
    bench.publish("r.csv", [], finish=False)
    assert len(bench.csv()) == 1
    assert [path.name for path in bench.folder.iterdir()] == ["r.csv"]


def test_tables_are_typed_and_nested_records_have_their_own(bench):
    bench.publish("r", [RECORD])
    assert bench.sql("SELECT * FROM r") == [("007", 1.5, "2026-03-04", '["茶","b"]', "08")]
    assert bench.sql("SELECT type FROM pragma_table_info('r')") == [
        ("TEXT",),
        ("NUMERIC",),
        ("DATE",),
        ("TEXT",),
        ("",),
    ]
    assert bench.sql("SELECT r_id, position, id FROM r_notes") == [("007", 1, "x"), ("007", 2, "y")]
    assert bench.sql("SELECT r_id, notes_position, n FROM r_notes_parts") == [("007", 1, 5)]


@pytest.mark.parametrize("key", ["id", "order day"])
def test_only_what_changed_is_written(bench, key):
    other = RECORD | {"id": "8", "order": Decimal(3)}
    bench.publish("r", [RECORD, other], key=key)
    bench.sql("ALTER TABLE r ADD views DEFAULT 9;; CREATE TABLE log (what)")
    for table in ("r", "r_notes", "r_notes_parts"):
        for change in ("INSERT", "UPDATE", "DELETE"):
            log = f"INSERT INTO log VALUES ('{change} {table}')"
            bench.sql(f"CREATE TRIGGER {change}_{table} AFTER {change} ON {table} BEGIN {log}; END")
    bench.publish("r", [RECORD, other], key=key)
    assert bench.sql("SELECT * FROM log") == []
    bench.publish("r", [RECORD | {"any": 8, "notes": RECORD["notes"][:1]}, other], key=key)
    assert bench.sql("SELECT * FROM log") == [("DELETE r_notes",), ("UPDATE r",)]
    assert bench.sql('SELECT "any", views FROM r ORDER BY id') == [(8, 9), ("08", 9)]


def test_a_table_gains_a_column_with_the_rule(bench):
    bench.publish("r", [{"id": "1"}], '<field name="id" css="a"/>')
    bench.publish("r", [{"id": "1", "on": True}], '<field name="id" css="a"/><field name="on" css="a" type="boolean"/>')
    assert bench.sql("SELECT * FROM r") == [("1", 1)]


def test_removing_a_row_removes_its_children(bench):
    bench.publish("r", [RECORD, RECORD | {"id": "8"}], remove=[{"id": "007"}])
    assert bench.sql("SELECT id FROM r UNION SELECT r_id FROM r_notes UNION SELECT r_id FROM r_notes_parts") == [("8",)]


def test_one_bad_row_stops_no_other(bench):
    bench.sql("CREATE TABLE r (id TEXT CHECK (id != '3'))")
    (refusal,) = bench.publish("r", [RECORD | {"id": str(number)} for number in range(9)])
    assert (refusal.row.key, "CHECK" in refusal.reason) == ({"id": "3"}, True)
    assert bench.sql("SELECT count(*) FROM r") == [(8,)]
    assert bench.sql("SELECT count(*) FROM r_notes") == [(16,)]


def test_a_table_without_the_key_is_refused(bench):
    bench.sql("CREATE TABLE r (other TEXT)")
    with pytest.raises(Trouble, match="no column for the key"):
        bench.publish("r", [RECORD])


def test_an_unknown_driver_is_a_mistake(tmp_path):
    with pytest.raises(Mistake, match="not installed"):
        open_target("nope", None)
