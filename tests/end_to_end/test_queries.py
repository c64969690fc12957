import signal
import threading
from datetime import UTC, datetime, timedelta

from tests.conftest import wait_until
from tests.support.databases import PASSWORD
from tests.support.rules import PUBLISH

ROW = '<record name="r"><field name="id"/><field name="text"/></record>'


def arguments(job, database, query="SELECT * FROM t ORDER BY id", filters=ROW, more="", inside="", publish=PUBLISH):
    (job.folder / "site.xml").write_text(
        f'<rule version="1" name="t"><param name="old" type="database"/>{more}'
        f'<start db="old" query="{query}" page="p">{inside}</start><page name="p">{filters}</page>{publish}</rule>',
        encoding="utf-8",
    )
    (job.folder / "db.env").write_text(f"old={database.url}\n")
    return "run", "site.xml", "--params", "db.env", "--out", job.out


def fill(database, count):
    rows = ",".join(f"({n}, 'row {n}')" for n in range(count))
    database.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, text VARCHAR(50))", f"INSERT INTO t VALUES {rows}")


def test_rows_keep_their_values(job, database):
    blob, text = ("BYTEA", "TEXT") if database.name == "postgresql" else ("BLOB", "TEXT")
    database.sql(
        f"CREATE TABLE t (id BIGINT, price DECIMAL(9, 2), day DATE, body {text} {'CHARACTER SET utf8mb4' * (database.name == 'mariadb')}, raw {blob})",
        "INSERT INTO t VALUES (9007199254740993, 1.25, '2026-03-04', '<p onclick=x>茶🍵 <img src=\"/a.png\"></p>', 'text'), (2, NULL, NULL, NULL, NULL)",
    )
    fields = '<field name="id"/><field name="price"/><field name="day" type="date"/><field name="body" as="html"/><field name="raw"/>'
    job.command(*arguments(job, database, "SELECT * FROM t ORDER BY id DESC;", f'<record name="r">{fields}</record>'))
    assert job.records() == [
        {
            "id": 9007199254740993,
            "price": 1.25,
            "day": "2026-03-04",
            "body": '<p>茶🍵 <img src="/a.png"></p>',
            "raw": "text",
        },
        {"id": 2, "price": None, "day": None, "body": None, "raw": None},
    ]
    assert job.files_holding(PASSWORD) == []


def test_values_are_bound_and_never_sql(job, database):
    fill(database, 3)
    query = "SELECT id, ' :x 100%' AS text FROM t WHERE text = :wanted OR id = :n"
    command = arguments(job, database, query, more='<param name="wanted"/>', inside='<range name="n" from="1" to="2"/>')
    job.command(*command, "wanted=' OR ''='")
    assert job.records() == [{"id": 1, "text": " :x 100%"}, {"id": 2, "text": " :x 100%"}]


def test_a_query_cannot_write(job, database):
    fill(database, 3)
    if database.name == "mariadb":
        database.sql("CREATE FUNCTION wipe() RETURNS INTEGER MODIFIES SQL DATA BEGIN DELETE FROM t; RETURN 1; END")
    query = {
        "sqlite": "WITH a AS (SELECT 1) DELETE FROM t RETURNING *",
        "postgresql": "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "mariadb": "SELECT wipe()",
    }[database.name]
    assert "the database:" in job.command(*arguments(job, database, query), code=1)
    assert database.sql("SELECT count(*) FROM t") == [(3,)]


def test_a_second_run_reads_only_what_changed_and_keeps_no_stale_row(job, database):
    fill(database, 3000)
    command = arguments(job, database)
    job.command(*command)
    database.sql("UPDATE t SET text = 'new' WHERE id = 0", "DELETE FROM t WHERE id > 2500")
    job.command(*command)
    assert job.texts() == ["new", *(f"row {n}" for n in range(1, 2501))]
    assert job.report["pages"]["read"] - job.report["replayed"] <= 5 < job.report["pages"]["read"]


def test_last_run_takes_all_at_first_and_then_what_is_new(job, database):
    database.sql(
        "CREATE TABLE t (id INTEGER, text VARCHAR(9), at TIMESTAMP)",
        "INSERT INTO t VALUES (1, 'old', '2020-01-01 00:00:00')",
    )
    command = arguments(job, database, "SELECT * FROM t WHERE at >= :last_run")
    job.command(*command)
    job.command(*command)
    database.sql(f"INSERT INTO t VALUES (2, 'new', '{datetime.now(UTC) + timedelta(minutes=1):%Y-%m-%d %H:%M:%S}')")
    job.command(*command)
    assert (job.texts(), job.report["records"]["not_seen"]) == (["new", "old"], 1)


def test_a_killed_run_ends_with_every_row_once_whatever_the_source_did_meanwhile(job, database):
    fill(database, 6000)
    job.project(
        'ITEM_PIPELINES = {"slow.Slow": 1}',
        slow="import os, time\nclass Slow:\n    def process_item(self, item):\n        time.sleep(0.002 * os.path.exists('slow'))\n        return item\n",
    )
    (job.folder / "slow").touch()
    process = job.start(*arguments(job, database))
    wait_until(lambda: (job.out / ".spool").exists() and job.sql("SELECT 1 FROM versions LIMIT 1", "state.db"))
    process.send_signal(signal.SIGKILL)
    process.communicate()
    (job.folder / "slow").unlink()
    database.sql("DELETE FROM t WHERE id < 100")
    assert "resumed" in job.command("resume", job.out)
    assert [record["id"] for record in job.records()] == list(range(6000))


def test_an_outage_removes_nothing_and_a_short_one_is_waited_out(job, served_database):
    database = served_database
    fill(database, 3)
    command = arguments(job, database, publish='<publish record="r" file="r.jsonl" missing="delete"/>')
    job.command(*command)
    database.server.stop()
    job.hurried()
    assert PASSWORD not in job.command(*command, code=1)
    assert len(job.records()) == 3
    job.project("import webant.middlewares.retry as _retry\n_retry.WAITS = (1,) * 60")
    later = threading.Timer(2, database.server.start)
    later.start()
    job.command(*command)
    later.join()
    assert job.report["records"]["unchanged"] == 3


def test_mistakes_are_named(job, new_database):
    database = new_database("sqlite")
    fill(database, 1)
    assert "no such table" in job.command(*arguments(job, database, "SELECT * FROM nope"), code=1)
    assert 'named "id"' in job.command(*arguments(job, database, "SELECT a.id, b.id FROM t a, t b"), code=1)
    loop = arguments(job, database, publish='<publish record="r" table="t"/>')
    assert "a loop" in job.command(*loop, "--db", database.url, code=2)
    assert "does not exist" in job.command(*arguments(job, database), "old=nope.db", code=2)
    assert not (job.folder / "nope.db").exists()


def test_one_odd_value_stops_no_row(job, database):
    column, odd, expected = {
        "sqlite": ("TEXT", "CAST(x'b2e8' AS TEXT)", None),
        "postgresql": ("TIMESTAMP", "'infinity'", None),
        "mariadb": ("BIT(1)", "1", 1),
    }[database.name]
    database.sql(f"CREATE TABLE t (id INTEGER, text {column})", f"INSERT INTO t VALUES (1, {odd}), (2, NULL)")
    job.command(*(command := arguments(job, database)))
    assert (job.texts(), job.report["problems"].get("unreadable", 0)) == ([expected, None], expected is None)
    if database.name == "sqlite":
        (job.folder / "site.xml").write_text(
            (job.folder / "site.xml").read_text().replace("<rule ", '<rule encoding="gbk" ')
        )
        job.command(*command)
        assert job.texts() == ["茶", None]


def test_a_date_of_zeros_is_null_and_half_a_date_is_reported(job, database):
    if database.name != "mariadb":
        return
    values = "(1, '0000-00-00 00:00:00'), (2, '2020-00-00'), (3, '2020-01-02')"
    database.sql("CREATE TABLE t (id INTEGER, text DATETIME)", f"INSERT IGNORE INTO t VALUES {values}")
    job.command(*arguments(job, database))
    assert (job.texts(), job.report["problems"]["unreadable"]) == ([None, None, "2020-01-02T00:00:00"], 1)
