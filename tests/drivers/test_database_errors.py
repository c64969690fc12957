import sqlite3
from contextlib import closing

import pytest

from webant.drivers import databases
from webant.drivers.database_errors import cause_of
from webant.errors import Trouble
from webant.targets.link import Link, Unfit


def cause(url, statement):
    with closing(Link(url)) as link, pytest.raises((Trouble, Unfit)) as caught:
        link.run(lambda db: db.exec_driver_sql(statement))
    return cause_of(caught.value)


def test_each_database_tells_what_is_wrong(database):
    database.sql("CREATE TABLE t (n INTEGER)", "CREATE INDEX i ON t (n)")
    for statement in ("CREATE TABLE t (n INTEGER)", "CREATE INDEX i ON t (n)", "ALTER TABLE t ADD COLUMN n INTEGER"):
        assert cause(database.url, statement) == "exists"
    assert cause(database.url, "SELECT n FROM u") == "no table"
    assert cause(database.url, "SELECT locked, denied FROM t") is None


def test_a_locked_file_is_told_by_its_code(tmp_path, monkeypatch):
    monkeypatch.setattr(databases, "LOCK_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "a.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert cause(str(tmp_path / "a.db"), "CREATE TABLE t (n INTEGER)") == "locked"
    assert cause_of(Trouble("database is locked")) is None
