"""Several <publish> elements that share a target, or that look up one another's rows."""

import json

from tests.support.rules import rule

ITEMS = """<record name="r" json="items" key="slug"><field name="slug"/><field name="code"/>
    <field name="price" type="decimal"/></record>"""
CMS = '<param name="cms" type="database"/>'
POSTS = '<publish record="r" table="posts" db="cms" missing="delete"><column name="slug"/>{}</publish>'
POST_ID = '<column name="post_id" query="SELECT id FROM posts WHERE slug = :slug"/>'


def items(*slugs, code="007"):
    return {"items": [{"slug": slug, "code": code, "price": 1.5} for slug in slugs]}


def meta(field):
    return f"""<publish record="r" table="meta" db="cms" key="post_id name" missing="delete">{POST_ID}
        <column name="name" value="{field}"/><column name="val" value="{{{{ {field} }}}}"/></publish>"""


def make(database, **tables):
    serial = {"sqlite": "INTEGER", "postgresql": "SERIAL", "mariadb": "INTEGER AUTO_INCREMENT"}[database.name]
    database.sql(*(f"CREATE TABLE {name} (id {serial} PRIMARY KEY, {columns})" for name, columns in tables.items()))


def rows(job):
    return [{name: n for name, n in output["rows"].items() if n} for output in job.report["outputs"]]


def test_posts_and_their_meta_rows(job, serve, database):
    make(
        database,
        posts="slug TEXT",
        meta="post_id INTEGER NOT NULL, name TEXT, val TEXT, FOREIGN KEY (post_id) REFERENCES posts (id)",
    )
    routes = {"/": items("a", "b")}
    site, cms = serve(routes), f"cms={database.url}"
    both = rule(ITEMS, CMS, publish=meta("code") + meta("price") + POSTS.format(""))
    assert job.run(both, site, cms, "--dry-run").count("2 inserted, 0 changed, 0 deleted, 0 refused") == 3

    job.run(rule(ITEMS, CMS, publish=meta("price") + POSTS.format("")), site, cms)
    database.sql("INSERT INTO meta (post_id, name, val) VALUES (1, '_edit_lock', 'x')")
    job.run(both, site, cms)
    assert rows(job) == [{"inserted": 2}, {}, {}]
    job.run(both, site, cms)
    assert rows(job) == [{}, {}, {}]

    routes["/"] = items("a")
    job.run(both, site, cms)
    assert rows(job) == [{"deleted": 1}] * 3
    assert database.sql("SELECT post_id, val FROM meta ORDER BY id") == [(1, "1.5"), (1, "x"), (1, "007")]


def test_a_shared_table_that_webant_makes_holds_the_values_of_both(job, serve, database):
    make(database, posts="slug TEXT")
    site, both = serve({"/": items("a")}), rule(ITEMS, CMS, publish=POSTS.format("") + meta("price") + meta("code"))
    for _ in range(2):
        job.run(both, site, f"cms={database.url}")
        assert database.sql("SELECT val FROM meta ORDER BY name") == [("007",), ("1.5",)]
    assert rows(job) == [{}, {}, {}]


def test_a_chain_of_lookups_is_whole_after_one_run(job, serve, new_database):
    database = new_database("sqlite")
    make(database, posts="slug TEXT, next INTEGER", notes="slug TEXT, meta_id INTEGER")
    notes = """<publish record="r" table="notes" db="cms"><column name="slug"/>
        <column name="meta_id" query="SELECT max(post_id) FROM meta"/></publish>"""
    posts = POSTS.format('<column name="next" query="SELECT id FROM posts WHERE slug = :code"/>')
    chain = rule(ITEMS, CMS, publish=notes + meta("price") + posts)
    job.run(chain, serve({"/": items("a", "b", code="b")}), f"cms={database.url}")
    assert database.sql("SELECT meta_id FROM notes") == database.sql("SELECT next FROM posts") == [(2,), (2,)]


def test_a_table_waits_for_one_that_could_not_be_written(job, serve, new_database):
    database = new_database("sqlite")
    make(database, posts="slug TEXT", notes="slug TEXT, post_id INTEGER")
    database.sql("CREATE TRIGGER broken BEFORE INSERT ON posts BEGIN DELETE FROM nowhere; END")
    notes = f'<publish record="r" table="notes" db="cms" update="false"><column name="slug"/>{POST_ID}</publish>'
    linked, site = rule(ITEMS, CMS, publish=POSTS.format("") + notes), serve({"/": items("a")})
    job.run(linked, site, f"cms={database.url}", code=1)
    database.sql("DROP TRIGGER broken")
    job.run(linked, site, f"cms={database.url}")
    assert database.sql("SELECT post_id FROM notes") == [(1,)]


def test_one_table_under_two_names_is_refused(job, serve, new_database):
    url = new_database("sqlite").url
    twice = '<publish record="r" table="t" if="price > 1"/><publish record="r" table="T" db="cms" if="price == 1"/>'
    printed = job.run(rule(ITEMS, CMS, publish=twice), serve({}), f"cms={url}", "--db", url, code=2)
    assert "remove the other's rows" in printed


def test_one_receiver_twice_is_refused(job, serve):
    twice = "".join(f'<publish record="r" url="{{{{ site }}}}in" if="price {sign} 1"/>' for sign in (">", "=="))
    assert "remove the other's rows" in job.run(rule(ITEMS, publish=twice), serve({}), code=2)


def test_a_receiver_with_another_query_gets_every_record(job, serve):
    site, receiver = serve({"/": items("a")}), serve({"*": ""})
    posting = rule(ITEMS, '<param name="to"/>', publish='<publish record="r" url="{{ to }}"/>')
    for blog in (1, 2, 1):
        job.run(posting, site, f"to={receiver.url}?blog={blog}")
    sent = [(hit.path, len(json.loads(hit.body)["records"])) for hit in receiver.hits]
    assert sent == [("/?blog=1", 1), ("/?blog=2", 1)]
    assert len({hit.headers["idempotency-key"] for hit in receiver.hits}) == 2


def test_the_report_says_that_nul_was_replaced(job, serve, new_database):
    site = serve({"/": {"items": [{"slug": "a", "code": "x\0y"}, {"slug": "b", "code": "\\u0000"}]}})
    job.run(rule(ITEMS, publish='<publish record="r" table="t"/>'), site, "--db", new_database("postgresql").url)
    assert [note.partition("cannot hold ")[2] for note in job.report["notes"]] == [
        "NUL, and has U+FFFD in its place in 1 of the rows"
    ]


def test_a_dry_run_changes_no_file_that_is_written_once(job, serve):
    routes = {"/": items("a")}
    site = serve(routes)
    once = '<publish record="r" file="{{ slug }}.txt" update="false"><template>{{ code }}</template></publish>'
    job.run(rule(ITEMS, publish=once), site)
    routes["/"] = items("a", "b", code="new")
    assert "1 inserted, 0 changed" in job.run(rule(ITEMS, publish=once), site, "--dry-run")


def test_the_meta_rows_of_a_deleted_post_are_not_rejected(job, serve, database):
    make(database, posts="slug VARCHAR(9)", meta="post_id INTEGER, name VARCHAR(9), val VARCHAR(9)")
    linked, site = rule(ITEMS, CMS, publish=meta("price") + POSTS.format("")), serve({"/": items("a", "b")})
    job.run(linked, site, f"cms={database.url}")
    database.sql("DELETE FROM posts WHERE slug = 'a'", "DELETE FROM meta WHERE post_id = 1")
    assert job.run(linked, site, f"cms={database.url}", "--dry-run").count("0 refused, 1 left deleted") == 2
    printed = job.run(linked, site, f"cms={database.url}")
    assert (printed.count("rows: 1 left deleted"), "--restore KEY" in printed) == (2, True)
    assert (rows(job), job.report["records"]["rejected"]) == ([{"left_deleted": 1}] * 2, 0)
    assert database.sql("SELECT post_id FROM meta") == database.sql("SELECT id FROM posts") == [(2,)]


def test_export_restores_a_deleted_post_with_its_meta_rows(job, serve, database):
    make(database, posts="slug VARCHAR(9)", meta="post_id INTEGER, name VARCHAR(9), val VARCHAR(9)")
    linked, site = rule(ITEMS, CMS, publish=meta("price") + POSTS.format("")), serve({"/": items("a", "b")})
    job.run(linked, site, f"cms={database.url}")
    database.sql("DELETE FROM posts", "DELETE FROM meta")
    job.run(linked, site, f"cms={database.url}")
    for key, slugs in (("b", [("b",)]), ("all", [("a",), ("b",)])):
        job.command("export", job.out, *[f"cms={database.url}"] * bool(database.server), "--restore", key)
        assert database.sql("SELECT slug FROM posts JOIN meta ON post_id = posts.id ORDER BY slug") == slugs
