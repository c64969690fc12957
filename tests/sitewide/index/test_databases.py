import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from webant.errors import Mistake, Trouble
from webant.sitewide.index.databases import open_index
from webant.sitewide.index.hostlist import HostList
from webant.sitewide.index.origins import host_ids
from webant.sitewide.index.places import Places


def ids_in(database, origins, queued=()):
    with closing(open_index(Places(database.url, database.url))) as index:
        return index.hosts.run(lambda db: host_ids(db, origins, queued))


def test_crawlers_that_start_together_agree_on_tables_and_hosts(database):
    origins = ["https://a.example", "http://a.example", "http://[::1]:81"]
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: ids_in(database, [*origins, "file://", "http://" + "x" * 300]), range(3))
    assert others == [first, first]
    assert sorted(first) == sorted(origins)
    ids_in(database, origins, queued={"http://a.example"})
    assert database.sql("SELECT hostname, port, scheme, status FROM hostlist ORDER BY port") == [
        ("a.example", 80, "http", 0),
        ("::1", 81, "http", None),
        ("a.example", 443, "https", None),
    ]


def test_a_lock_that_another_job_holds_is_waited_out(tmp_path, monkeypatch):
    monkeypatch.setattr("webant.drivers.databases.LOCK_SECONDS", 0.01)
    path = str(tmp_path / "shared.db")
    with closing(sqlite3.connect(path, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        threading.Timer(0.3, other.rollback).start()
        with closing(open_index(Places(path, path))) as index:
            assert index.check()
            other.execute("BEGIN EXCLUSIVE")
            with pytest.raises(Trouble, match="locked"):
                HostList(index, is_patient=False).set_act(7, 2)
            threading.Timer(0.3, other.rollback).start()
            HostList(index).set_act(7, 2)
            assert HostList(index).act(7) == 2


def test_a_table_that_is_not_ours_is_named_and_nothing_is_made(database):
    database.sql("CREATE TABLE images (id INTEGER, path TEXT)", "INSERT INTO images VALUES (1, 'a.png')")
    with pytest.raises(Mistake, match=r'table "images" that is not the index\'s.*--db'):
        ids_in(database, [])
    assert database.sql("CREATE TABLE pages (id INTEGER)", "SELECT * FROM images") == [(1, "a.png")]


def test_a_table_with_openwebspiders_columns_gains_ours_and_keeps_its_rows(database):
    database.sql(
        "CREATE TABLE rels (host_id INTEGER, page TEXT, linkedhost_id INTEGER, linkedpage TEXT, textlink TEXT)",
        "INSERT INTO rels VALUES (1, '/', 1, '/a', 'A')",
    )
    ids_in(database, [])
    assert database.sql("SELECT textlink, url_key FROM rels") == [("A", None)]


def test_a_column_that_would_cut_values_is_refused(served_database):
    served_database.sql("CREATE TABLE pdf (id INT, host_id INT, filename VARCHAR(255), pdf_size INT, pdf_text TEXT)")
    with pytest.raises(Mistake, match=r"pdf\.filename holds only 255 characters"):
        ids_in(served_database, [])
