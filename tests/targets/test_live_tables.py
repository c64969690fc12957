"""Tables that belong to someone else."""

import json

import pytest

from tests.support.publications import Desk, fields
from webant.errors import Mistake

COLUMNS = '<column name="source" value="{{ id }}"/><column name="heading" value="{{ title }}"/>'
POSTS = 'table="posts"'
A, B, C = ({"id": key, "title": key.upper()} for key in "abc")


def make_posts(database, more=""):
    serial = {"sqlite": "INTEGER", "postgresql": "SERIAL", "mariadb": "INTEGER AUTO_INCREMENT"}[database.name]
    database.sql(
        f"CREATE TABLE posts (id {serial} PRIMARY KEY, source VARCHAR(50), heading VARCHAR(20), views INTEGER DEFAULT 0 {more})"
    )


@pytest.fixture
def desk(tmp_path, database):
    return Desk(tmp_path, database.url)


def posts(database, columns="source, heading"):
    return database.sql(f"SELECT {columns} FROM posts ORDER BY id")


@pytest.mark.parametrize("index", ["", ", UNIQUE (source)"])
def test_an_edit_changes_one_row_and_keeps_its_id_and_counter(desk, database, index):
    make_posts(database, index)
    desk.publish([A, B], POSTS, COLUMNS)
    database.sql("UPDATE posts SET views = 9")
    assert desk.publish([A, B | {"title": "New"}, C], POSTS, COLUMNS).rows == {"inserted": 1, "changed": 1}
    assert posts(database, "*") == [(1, "a", "A", 9), (2, "b", "New", 9), (3, "c", "C", 0)]


def test_a_table_with_no_index_at_all_tells_keys_apart(desk, database):
    database.sql("CREATE TABLE t (id VARCHAR(9), title TEXT)")
    records = [{"id": key, "title": "old"} for key in ("a", "A", "a ", "á")]
    desk.publish(records)
    assert desk.publish([A, *records[1:3]]).rows == {"changed": 1, "deleted": 1}
    assert sorted(database.sql("SELECT * FROM t")) == [("A", "old"), ("a", "A"), ("a ", "old")]


def test_corrections_survive_where_update_is_false(desk, database):
    make_posts(database)
    desk.publish([A], POSTS, COLUMNS)
    database.sql("UPDATE posts SET heading = 'Edited'")
    assert desk.publish([A, B], f'{POSTS} update="false"', COLUMNS).rows == {"inserted": 1}
    columns = COLUMNS.replace('"heading"', '"heading" update="false"') + '<column name="views" value="3"/>'
    desk.publish([A, B], POSTS, columns)
    assert posts(database, "heading, views") == [("Edited", 3), ("B", 3)]


@pytest.mark.parametrize("missing", ["delete", "mark"])
def test_only_rows_that_the_job_wrote_are_deleted_or_marked(desk, database, missing):
    make_posts(database)
    database.sql("INSERT INTO posts (source, heading) VALUES ('a', 'A'), ('c', 'Mine')")
    attributes = f'{POSTS} missing="{missing}"'
    desk.publish([A, B, C | {"title": "long " * 9}], attributes, COLUMNS)
    desk.publish([], attributes, COLUMNS, missing=[A, B, C])
    if missing == "mark":
        assert posts(database, "source, missing_since IS NOT NULL") == [("a", False), ("c", False), ("b", True)]
    else:
        assert posts(database) == [("a", "A"), ("c", "Mine")]


def test_a_column_may_turn_the_mark_into_a_status(desk, database):
    make_posts(database)
    columns = COLUMNS.replace("{{ title }}", "{{ 'draft' if missing_since else 'live' }}")
    desk.publish([A, B], f'{POSTS} missing="mark"', columns)
    desk.publish([A], f'{POSTS} missing="mark"', columns, missing=[B])
    assert posts(database, "*") == [(1, "a", "live", 0), (2, "b", "draft", 0)]


def test_a_row_that_cannot_be_removed_is_reported(tmp_path, served_database):
    make_posts(served_database)
    desk = Desk(tmp_path, served_database.url)
    desk.publish([A, B, C], POSTS, COLUMNS)
    served_database.sql(
        "CREATE TABLE likes (post INTEGER, FOREIGN KEY (post) REFERENCES posts (id))", "INSERT INTO likes VALUES (2)"
    )
    assert desk.publish([A], POSTS, COLUMNS).rows == {"deleted": 1, "refused": 1}
    served_database.sql("DELETE FROM likes")
    assert desk.publish([A], POSTS, COLUMNS).rows == {"deleted": 1}


def test_several_rows_with_one_key_are_left_alone(desk, database):
    make_posts(database)
    database.sql("INSERT INTO posts (source, heading) VALUES ('a', '1'), ('a', '2')")
    (reason,) = desk.publish([A, B], POSTS, COLUMNS).reasons
    assert "several rows" in reason
    assert posts(database) == [("a", "1"), ("a", "2"), ("b", "B")]


def test_a_key_of_its_own_keeps_the_first_record(desk, database):
    make_posts(database)
    for _ in range(2):
        reasons = desk.publish([A, B | {"title": "A"}, C | {"title": None}], f'{POSTS} key="heading"', COLUMNS).reasons
        assert sorted(reason[:15] for reason in reasons) == ["another row has", 'the key "headin']
    assert posts(database) == [("a", "A")]


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        (COLUMNS.replace("heading", "haeding"), 'did you mean "heading"'),
        (COLUMNS + '<column name="zzz" value="1"/>', 'no column "zzz"'),
        ('<column name="heading" value="{{ title }}"/>', "key="),
        (COLUMNS + '<column name="views" query="SELECT n FROM nowhere"/>', "nowhere"),
        (COLUMNS + '<column name="views" query="SELECT 1 AS a, 2 AS b"/>', "select one"),
        (
            COLUMNS + '<column name="views" query="WITH d AS (DELETE FROM posts RETURNING id) SELECT * FROM d"/>',
            "failed",
        ),
    ],
)
def test_a_slip_shows_before_the_crawl_and_alters_nothing(desk, database, columns, said):
    make_posts(database)
    database.sql("INSERT INTO posts (source) VALUES ('z')")
    with pytest.raises(Mistake, match=said):
        desk.publish([A], POSTS, columns)
    assert posts(database, "*") == [(1, "z", None, 0)]


def test_lookups_and_not_null(desk, database):
    make_posts(database, ", cat INTEGER NOT NULL DEFAULT 0, tag INTEGER, note VARCHAR(9) NOT NULL DEFAULT 'it''s'")
    database.sql(
        "CREATE TABLE cats (id INTEGER, name VARCHAR(9))", "INSERT INTO cats VALUES (7, 'A'), (8, 'C'), (9, 'C')"
    )
    columns = f"""{COLUMNS}<column name="note" value="{{{{ null }}}}"/>
        <column name="cat" query="SELECT id FROM cats WHERE name = :title AND name NOT LIKE '%:x';"/>
        <column name="tag" query="SELECT id FROM cats WHERE name = :site"/>"""
    several, nothing = desk.publish([A, B | {"title": "' OR ''='"}, C], POSTS, columns).reasons
    assert ("found nothing" in nothing, "several values" in several) == (True, True)
    assert posts(database, "source, cat, tag, note") == [("a", 7, None, "it's")]


def test_a_nested_record_is_published_with_its_parent_in_sight(desk, database, tmp_path):
    make_posts(database)
    desk.publish([A, B], POSTS, COLUMNS)
    desk.filters += f'<record name="notes" css="a">{fields(title="text")}</record>'
    records = [one | {"notes": [{"title": "x"}, {"title": "y"}]} for one in (A, B)]
    columns = '<column name="post" query="SELECT id FROM posts WHERE source = :id"/><column name="position"/>'
    columns += '<column name="text" value="{{ r.title }}{{ title }}"/>'
    attributes = 'table="notes" key="post position"'
    desk.publish(records, attributes, columns, record="r.notes")
    records[1]["notes"].pop()
    assert desk.publish(records, attributes, columns, record="r.notes").rows == {"deleted": 1}
    assert database.sql("SELECT * FROM notes ORDER BY 1, 2") == [(1, 1, "Ax"), (1, 2, "Ay"), (2, 1, "Bx")]
    desk.publish(records, 'table="plain"', record="r.notes")
    assert database.sql("SELECT * FROM plain ORDER BY 1, 2") == [("a", 1, "x"), ("a", 2, "y"), ("b", 1, "x")]
    desk.publish(
        records,
        """file="n.json" if="id == 'b'" """,
        '<column name="of" value="{{ id }}"/><column name="title"/>',
        record="r.notes",
    )
    assert json.loads((tmp_path / "n.json").read_bytes()) == [{"of": "b", "title": "x"}]


def test_a_dry_run_compares_with_the_table(desk, database):
    make_posts(database)
    desk.publish([A, B], POSTS, COLUMNS)
    done = desk.publish([A | {"title": "New"}, C, {"id": "d", "title": "d" * 21}], POSTS, COLUMNS, dry=True)
    assert done.rows == {"inserted": 1, "changed": 1, "deleted": 1, "refused": 1}
    assert [(one.old, one.new) for one in done.output.samples if one.action == "changed"] == [
        ({"heading": "A"}, {"heading": "New"})
    ]
    assert desk.publish([A], 'table="absent"', dry=True).rows == {"inserted": 1}
    assert posts(database) == [("a", "A"), ("b", "B")]
    database.sql("CREATE TABLE absent (n INTEGER)")
