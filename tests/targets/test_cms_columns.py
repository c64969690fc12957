"""Columns as WordPress and DedeCMS have them, and what a database cannot hold."""

import pytest
from sqlalchemy import Engine, event
from sqlalchemy.exc import IntegrityError

from tests.support.publications import Desk

COLUMNS = '<column name="id"/><column name="title"/>'


@pytest.fixture
def mariadb(new_database):
    return new_database("mariadb")


def titled(*titles):
    return [{"id": str(number), "title": title} for number, title in enumerate(titles)]


@pytest.mark.parametrize("column", ["DATETIME NOT NULL DEFAULT '0000-00-00 00:00:00'", "DATE NOT NULL DEFAULT 0"])
def test_null_takes_a_zero_date_that_is_the_default(tmp_path, mariadb, column):
    mariadb.sql(f"CREATE TABLE t (id VARCHAR(9), title {column})")
    desk = Desk(tmp_path, mariadb.url)
    assert [desk.publish(titled(None), children=COLUMNS).rows for _ in range(2)] == [{"inserted": 1}, {}]
    assert mariadb.sql("SELECT YEAR(title) FROM t") == [(0,)]


def test_a_set_in_another_order_is_unchanged(tmp_path, mariadb):
    mariadb.sql("CREATE TABLE t (id VARCHAR(9), title SET('c', 'h', 'p'))")
    desk, records = Desk(tmp_path, mariadb.url), titled("p,C", ["h", "c"], "", "c,x")
    desk.publish(records, children=COLUMNS)
    again = desk.publish(records, children=COLUMNS)
    assert again.rows == {"refused": 1}
    assert 'not "x"' in again.reasons[0]
    assert mariadb.sql("SELECT title FROM t ORDER BY id") == [("c,p",), ("c,h",), ("",)]


@pytest.mark.parametrize("dry", [True, False])
@pytest.mark.parametrize("charset", ["gbk", "gb2312"])
def test_the_character_that_a_chinese_table_lacks_is_named(tmp_path, mariadb, charset, dry):
    mariadb.sql(f"CREATE TABLE t (id VARCHAR(9), title TEXT) ENGINE=MyISAM CHARSET={charset}")
    done = Desk(tmp_path, mariadb.url).publish(titled("茶", "茶\xa0叶"), children=COLUMNS, dry=dry)
    assert done.rows == {"inserted": 1, "refused": 1}
    assert "U+00A0" in done.reasons[0]


@pytest.mark.parametrize("dry", [True, False])
def test_all_the_columns_that_need_a_value_are_named_at_once(tmp_path, database, dry):
    database.sql("CREATE TABLE t (id TEXT, title TEXT, to_ping TEXT NOT NULL, pinged TEXT NOT NULL)")
    (reason,) = Desk(tmp_path, database.url).publish(titled("a"), children=COLUMNS, dry=dry).reasons
    assert "add a <column> for to_ping, pinged" in reason


def test_a_table_that_webant_makes_takes_no_key_twice(tmp_path, database):
    keys = ["k" * 3000 + end for end in ("a", "A", "a ")]
    assert Desk(tmp_path, database.url).publish([{"id": key} for key in keys]).rows == {"inserted": 3}
    with pytest.raises(IntegrityError):
        database.sql(f"INSERT INTO t (id) VALUES ('{keys[0]}')")


def test_lookups_share_a_transaction_that_a_bad_value_or_a_write_does_not_meet(tmp_path, database):
    database.sql("CREATE TABLE kinds (n INTEGER)", "INSERT INTO kinds VALUES (1), (2)")
    lookup = '<column name="id"/><column name="n" query="SELECT n FROM kinds WHERE n = :title"/>'
    begun = []

    def note(connection):
        begun.append(connection)

    event.listen(Engine, "begin", note)
    try:
        done = Desk(tmp_path, database.url).publish(titled("1", "x", *map(str, range(2, 200))), children=lookup)
    finally:
        event.remove(Engine, "begin", note)
    assert len(done.reasons) == (database.name == "postgresql")
    assert database.sql("SELECT id, n FROM t WHERE n > 0 ORDER BY n") == [("0", 1), ("2", 2)]
    assert len(begun) < 100
