"""Tables that webant makes, and values in columns of every type, on all three databases."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.publications import Desk, fields
from webant.errors import Mistake, Trouble
from webant.targets import link, slots

MOMENT = datetime(2026, 3, 4, 9, 30, tzinfo=timezone(timedelta(hours=8)))


@pytest.fixture
def desk(tmp_path, database):
    return Desk(tmp_path, database.url)


def test_every_type_is_kept_and_a_second_run_writes_nothing(desk, database):
    desk.filters = fields(id="text", n="integer", price="decimal", on="boolean", day="date", at="datetime", doc="json")
    desk.filters += '<field name="tags" css="a" all="true"/>'
    exact = Decimal("12345678901234567890.0123456789")
    record = {"id": "a", "n": 2**62, "price": exact, "on": True, "day": date(2026, 3, 4), "at": MOMENT}
    record |= {"doc": {"z": Decimal("1.10"), "a": ["🍵", None, "\0"]}, "tags": ["茶"]}
    records = [record, dict.fromkeys(record) | {"id": "b", "price": Decimal("0.10"), "doc": "7"}]
    assert desk.publish(records).rows == {"inserted": 2}
    assert desk.publish(records).rows == {}
    ((n, price, at),) = database.sql("SELECT n, price, at FROM t WHERE id = 'a'")
    at = datetime.fromisoformat(str(at))
    assert (n, Decimal(price), at.replace(tzinfo=at.tzinfo or UTC)) == (2**62, exact, MOMENT)


@pytest.mark.parametrize("key", ["id", "day id", "n", "price at"])
def test_rows_and_their_children_are_found_by_any_key(desk, database, key):
    desk.key = key
    desk.filters = fields(id="text", n="integer", day="date", price="decimal", at="datetime", title="text")
    desk.filters += f'<record name="notes" css="a">{fields(text="text")}</record>'
    notes = [{"text": "x"}, {"text": "y"}]
    records = [
        {
            "id": f"k{n}",
            "n": n,
            "day": date(2026, 3, 4),
            "price": Decimal(n) / 10,
            "at": MOMENT,
            "title": "a",
            "notes": notes,
        }
        for n in range(600)
    ]
    assert desk.publish(records).rows == {"inserted": 600}
    records[5] |= {"title": "b"}
    records[6] |= {"notes": [{"text": "z"}]}
    assert desk.publish(records[:-1]).rows == {"changed": 2, "deleted": 1}
    assert database.sql("SELECT text, count(*) FROM t_notes GROUP BY text ORDER BY text") == [
        ("x", 598),
        ("y", 598),
        ("z", 1),
    ]


def test_any_name_will_do(desk, database):
    long = "名" * 60
    names = ["order", "标题", 'a "b" 100% :d ?', f"{long}一二三四五", f"{long}一二三四六"]
    desk.filters += f'<record name="comments" css="a">{fields(select="text")}</record>'
    columns = '<column name="id"/><column name="comments"/>'
    columns += "".join(f"<column name='{name}' value='{n}{{{{ title }}}}'/>" for n, name in enumerate(names))
    for table in ("group", "文章" * 20):
        for title, rows in (("a", {"inserted": 1}), ("b", {"changed": 1}), ("b", {})):
            record = {"id": "1", "title": title, "comments": [{"select": title}]}
            assert desk.publish([record], f'table="{table}"', columns).rows == rows
    assert database.sql('SELECT * FROM "group"') == [("1", "0b", "1b", "2b", "3b", "4b")]


def test_nul_loses_no_record(desk, database):
    records = [{"id": "a\0", "title": "b\0c"}]
    assert [desk.publish(records).rows for _ in range(2)] == [{"inserted": 1}, {}]
    assert database.sql("SELECT title FROM t") == [("b\ufffdc" if database.name == "postgresql" else "b\0c",)]


def test_a_column_without_a_type_takes_that_of_its_values_and_widens(desk, database):
    desk.filters = fields(id=None, a=None, b=None)
    records = [{"id": 1, "a": 5, "b": True}]
    desk.publish(records)
    assert database.sql("SELECT * FROM t") == [(1, 5, True)]
    records.append({"id": "007", "a": Decimal("1.5"), "b": "maybe"})
    assert desk.publish(records, dry=True).reasons == []
    assert desk.publish(records).reasons == []
    assert desk.publish(records).rows == {}
    assert sorted((str(key), a) for key, a in database.sql("SELECT id, a FROM t")) == [("007", 1.5), ("1", 5)]


def test_a_date_among_numbers_stays_a_date(desk, database):
    desk.filters = fields(id="text", a=None)
    for value in (5, "2026-03-04"):
        desk.publish([{"id": "1", "a": value}])
    assert database.sql("SELECT a FROM t") == [("2026-03-04",)]


def test_its_own_table_follows_the_rule(desk, database):
    desk.filters = fields(id="text", price="integer", title="text")
    desk.publish([{"id": "1", "price": 2, "title": "a"}])
    desk.filters = fields(id="text", price="decimal", titles="text")
    assert desk.publish([{"id": "1", "price": Decimal("2.5"), "titles": "🍵"}]).rows == {"changed": 1}
    assert database.sql("SELECT * FROM t") == [("1", 2.5, "a", "🍵")]


ALL = "sqlite postgresql mariadb"
COLUMNS = [
    (ALL, "VARCHAR(3)", "text", "abc", "abc ", "too long"),
    (ALL, "CHAR(4)", "text", "ab", "abcde", "too long"),
    (ALL, "DECIMAL(5,2)", "decimal", Decimal("999.100"), Decimal("1.005"), "too precise"),
    (ALL, "DECIMAL(5,2)", "text", "0.5", "1000", "out of range"),
    (ALL, "INTEGER", "text", "12", "007", "holds numbers"),
    (ALL, "INTEGER", "decimal", Decimal("2.0"), Decimal("2.5"), "too precise"),
    (ALL, "DOUBLE PRECISION", "decimal", Decimal("0.1"), Decimal("0.12345678901234567891"), "too precise"),
    (ALL, "BOOLEAN", "text", "true", "perhaps", "holds"),
    (ALL, "TEXT NOT NULL", "text", "", None, "NOT NULL"),
    (ALL, "INTEGER CHECK (v > 0)", "integer", 1, 0, "refused"),
    ("postgresql mariadb", "SMALLINT", "integer", -32768, 32768, "out of range"),
    ("postgresql mariadb", "DATE", "datetime", datetime(2026, 3, 4), MOMENT, "holds dates"),
    ("postgresql mariadb", "TIMESTAMP(0) NULL", "datetime", MOMENT, MOMENT.replace(microsecond=5), "too precise"),
    ("postgresql mariadb", "TIME", "text", "9:30", "noon", "refused"),
    ("postgresql", "REAL", "decimal", Decimal("19.99"), Decimal("1234567.891"), "too precise"),
    ("postgresql", "UUID", "text", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "x", "refused"),
    ("postgresql", "INTEGER[]", "json", [1, 2], ["x"], "holds numbers"),
    ("mariadb", "FLOAT", "decimal", Decimal("19.99"), Decimal("1234567.891"), "too precise"),
    ("mariadb", "ENUM('Yes','No')", "text", "yes", "2", "takes only"),
    ("mariadb", "TINYTEXT CHARSET utf8mb4", "text", "茶" * 85, "茶" * 86, "too long"),
    ("mariadb", "LONGTEXT", "text", "a", "a" * 17_000_000, "max_allowed_packet"),
    ("mariadb", "VARBINARY(3)", "text", "茶", "茶a", "refused"),
    ("mariadb", "TEXT CHARSET utf8mb3", "text", "茶", "🍵", "utf8mb4"),
    ("mariadb", "TEXT CHARSET latin1", "text", "é€", "茶", "utf8mb4"),
    ("mariadb", "TEXT CHARSET gbk", "text", "茶", "한", "lacks 한"),
    ("mariadb", "TEXT CHARSET big5", "text", "茶", "한", "refused"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "declared", "kind", "good", "bad", "said"),
    [pytest.param(name, *case, id=f"{name} {case[0]} {case[1]}") for names, *case in COLUMNS for name in names.split()],
)
def test_a_value_is_kept_whole_or_refused(tmp_path, new_database, name, declared, kind, good, bad, said):
    database = new_database(name)
    for table, options in [("t", ""), *[("old", "ENGINE=MyISAM")] * (name == "mariadb")]:
        database.sql(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, v {declared}) {options}")
        desk = Desk(tmp_path, database.url)
        desk.filters = fields(id="integer", v=kind)
        records = [{"id": n, "v": value} for n, value in enumerate([good, bad, good])]
        first = desk.publish(records, f'table="{table}"')
        assert (first.rows, said in first.reasons[0]) == ({"inserted": 2, "refused": 1}, True), first.reasons
        assert desk.publish(records, f'table="{table}"').rows == {"refused": 1}
        assert database.sql(f"SELECT id FROM {table} ORDER BY id") == [(0,), (2,)]


def test_a_key_that_an_old_character_set_lacks_stops_no_other(tmp_path, new_database):
    database = new_database("mariadb")
    database.sql("CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, title TEXT) CHARSET gbk")
    records = [{"id": key, "title": "a"} for key in ("茶", "한", "🍵", "b")]
    assert Desk(tmp_path, database.url).publish(records).rows == {"inserted": 2, "refused": 2}


def test_times_follow_the_rule_s_zone(desk, database):
    database.sql(
        f"CREATE TABLE t (id TEXT, at {'DATETIME' if database.name == 'mariadb' else 'TIMESTAMP'}, unix INTEGER, day INTEGER)"
    )
    desk.attributes, desk.filters = (
        'timezone="Asia/Shanghai"',
        fields(id="text", at="datetime", unix="datetime", day="date"),
    )
    records = [{"id": "a", "at": MOMENT, "unix": MOMENT, "day": MOMENT.date()}]
    assert [desk.publish(records).rows for _ in range(2)] == [{"inserted": 1}, {}]
    ((_, at, unix, day),) = database.sql("SELECT * FROM t")
    assert (str(at)[11:16], unix, unix - day) == ("09:30", MOMENT.timestamp(), 9.5 * 3600)


@given(st.decimals(-(10**30), 10**30, places=12) | st.decimals(-1000, 1000, places=2))
def test_no_slot_rounds(number):
    for slot in (slots.Fixed(9, 3), slots.Floating(6), slots.Floating(15), slots.Whole(0, 999, UTC), slots.Loose(True)):
        try:
            sent = slot.fit(number)
        except link.Unfit:
            continue
        assert Decimal(sent.decode() if isinstance(sent, bytes) else str(sent)) == number


def test_a_wrong_password_shows_at_once(tmp_path, served_database):
    with pytest.raises(Mistake, match="mend the user, password") as caught:
        Desk(tmp_path, served_database.url.replace("-pw@", "-typo@")).publish([])
    assert "typo" not in str(caught.value)


def test_a_query_cannot_last_for_ever(database, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 0.3)
    endless = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n"
    query = {"sqlite": endless, "postgresql": "SELECT pg_sleep(20)", "mariadb": "SELECT SLEEP(5)"}[database.name]
    way = link.Link(database.url)
    with pytest.raises(Trouble, match="no answer"):
        way.run(lambda connection: connection.exec_driver_sql(query).all(), again=True)
    assert way.run(lambda connection: connection.exec_driver_sql("SELECT 1").scalar()) == 1
    way.close()
