"""Whole commands that publish to each database."""

from tests.conftest import wait_until
from tests.support.databases import PASSWORD
from tests.support.rules import rule
from tests.targets.test_live_tables import make_posts

ARTICLES = (
    '<record name="r" css="p" key="slug"><field name="slug" attr="id"/><field name="title"/></record><follow page="p"/>'
)
PUBLISH = """<publish record="r" table="posts" db="cms" missing="delete">
    <column name="source" value="{{ slug }}"/><column name="heading" value="{{ title }}"/></publish>
    <publish record="r" file="r.jsonl" missing="delete"/>"""
RULE = rule(ARTICLES, '<param name="cms" type="database"/>', publish=PUBLISH)


def page(**titles):
    return "".join(f'<p id="{slug}">{title}</p>' for slug, title in titles.items())


def test_an_edited_article_changes_one_row_after_a_dry_run_has_said_so(job, serve, database):
    make_posts(database)
    database.sql("INSERT INTO posts (source, heading) VALUES ('own', 'By an editor')")
    routes = {"/": page(a="One", b="Two", c="Three")}
    site, cms = serve(routes), f"cms={database.url}"
    printed = job.run(RULE, site, cms)
    database.sql("UPDATE posts SET views = 41")
    before = database.sql("SELECT * FROM posts ORDER BY id")

    routes["/"] = page(a="One", b="Second")
    dry = job.run(RULE, site, cms, "--dry-run")
    assert dry.count("0 inserted, 1 changed, 1 deleted, 0 refused") == 2, dry
    assert 'heading "Two" -> "Second"' in dry
    assert 'title "Two" -> "Second"' in dry
    assert (database.sql("SELECT * FROM posts ORDER BY id"), len(job.records())) == (before, 3)

    printed += job.run(RULE, site, cms)
    assert job.report["outputs"][0]["rows"] == {"inserted": 0, "changed": 1, "deleted": 1, "refused": 0}
    assert database.sql("SELECT * FROM posts ORDER BY id") == [*before[:2], (3, "b", "Second", 41)]
    assert (PASSWORD in printed + dry, job.files_holding(PASSWORD)) == (False, [])


def test_a_database_that_goes_away_loses_nothing(job, serve, served_database):
    database, server = served_database, served_database.server
    make_posts(database)

    def last(_):
        server.stop()
        return page(b="Two")

    routes = {"/": page(a="One") + '<a href="/2">next</a>', "/2": last}
    site, cms = serve(routes), f"cms={database.url}"
    printed = job.run(RULE, site, cms, code=1)
    assert "the records are safe" in printed
    server.start()
    routes.clear()
    printed += job.run(RULE, site, cms)
    assert database.sql("SELECT source FROM posts ORDER BY source") == [("a",), ("b",)]
    assert (PASSWORD in printed, job.files_holding(PASSWORD)) == (False, [])


def test_a_database_that_comes_back_lets_the_run_end_well(job, serve, served_database):
    database, server = served_database, served_database.server
    make_posts(database)

    def last(_):
        wait_until(lambda: database.sql("SELECT 1 FROM posts"))
        server.stop()
        server.start()
        return page(b="Two")

    job.run(RULE, serve({"/": page(a="One") + '<a href="/2">next</a>', "/2": last}), f"cms={database.url}")
    assert database.sql("SELECT source FROM posts ORDER BY id") == [("a",), ("b",)]


def test_a_first_dry_run_makes_no_database(job, serve):
    source = rule(ARTICLES, publish='<publish record="r" table="t"/>')
    assert "1 inserted" in job.run(source, serve({"/": page(a="One")}), "--dry-run")
    assert not (job.out / "data.db").exists()


def test_a_query_waits_for_the_table_that_it_reads(job, serve, database):
    publish = """<publish record="r" table="links" update="false"><column name="slug"/>
        <column name="found" query="SELECT title FROM titles WHERE slug = 'b'"/></publish><publish record="r" table="titles"/>"""

    def last(_):
        wait_until(lambda: database.sql("SELECT 1 FROM titles"))
        return page(b="Two")

    database.sql("CREATE TABLE titles (slug TEXT, title TEXT)")
    site = serve({"/": page(a="One") + '<a href="/2">next</a>', "/2": last})
    job.run(rule(ARTICLES, publish=publish), site, "--db", database.url)
    assert database.sql("SELECT * FROM links ORDER BY slug") == [("a", "Two"), ("b", "Two")]
