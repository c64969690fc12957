"""What someone else has deleted stays deleted, and what was only never written does not."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.publications import Desk, fields
from tests.targets.test_live_tables import COLUMNS, POSTS, A, B, C, make_posts, posts
from webant.store.published import PublishedRows
from webant.targets import many_files, tables

ONCE = 'table="t" update="false"'
FILES = 'file="posts/{{ title }}.txt" update="false"', "<template>{{ id }}</template>"


class Crash(BaseException):
    pass


@pytest.fixture
def desk(tmp_path, database):
    return Desk(tmp_path, database.url)


@pytest.fixture
def crashing(monkeypatch):
    """Publishes until the function `name` of `owner` has returned for the first time."""

    def crashing(owner, name, publish):
        real = getattr(owner, name)

        def crash(*arguments, **options):
            real(*arguments, **options)
            raise Crash

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, crash)
            with pytest.raises(Crash):
                publish()

    return crashing


def sources(database):
    return sorted(source for source, _ in posts(database))


def change(path, *statements):
    with closing(sqlite3.connect(path)) as db, db:
        for statement in statements:
            db.execute(statement)


def as_released(desk, *, is_finished):
    """The job as webant left it before it kept receipts."""
    finish = f"UPDATE runs SET finished = iif({is_finished}, '2026-01-01', NULL)"
    change(desk.folder / "state.db", "UPDATE published SET md5 = NULL, run = NULL", finish)
    change(desk.folder / ".targets.db", "DROP TABLE IF EXISTS states")


def test_a_row_stays_deleted_whatever_becomes_of_its_record(desk, database):
    make_posts(database)
    desk.publish([A, B], POSTS, COLUMNS)
    database.sql("DELETE FROM posts WHERE source = 'a'")
    dry = desk.publish([A, B, C], POSTS, COLUMNS, dry=True)
    assert dry.rows == {"inserted": 1, "left_deleted": 1}
    assert [(one.action, one.key) for one in dry.output.samples][1:] == [("left deleted", {"source": "a"})]
    done = desk.publish([A | {"title": "New"}, B, C], POSTS, COLUMNS, fresh=True)
    assert (done.rows, done.output.records) == (dry.rows, 2)
    assert desk.publish([A | {"title": "long " * 9}, B, C], POSTS, COLUMNS).rows == {"refused": 1}
    assert desk.publish([B, C], POSTS, COLUMNS).rows == {}
    assert desk.publish([A, B, C], POSTS, COLUMNS).rows == {"left_deleted": 1}
    assert sources(database) == ["b", "c"]


def test_rows_are_published_again_by_key_or_all_at_once(desk, database):
    make_posts(database)
    desk.publish([A, B, C], POSTS, COLUMNS)
    database.sql("DELETE FROM posts")
    assert desk.publish([A, B, C], POSTS, COLUMNS, restore=["b"]).rows == {"inserted": 1, "left_deleted": 2}
    assert sources(database) == ["b"]
    assert desk.publish([A, B, C], POSTS, COLUMNS, restore=["all"]).rows == {"inserted": 2}
    database.sql("DELETE FROM posts WHERE source = 'c'")
    assert desk.publish([B, C], POSTS, COLUMNS).rows == {"deleted": 1, "left_deleted": 1}


def test_a_row_that_the_job_only_found_stays_deleted_too(desk, database):
    make_posts(database)
    database.sql("INSERT INTO posts (source, heading) VALUES ('a', 'A'), ('b', 'B')")
    desk.publish([A, B], POSTS, COLUMNS)
    database.sql("DELETE FROM posts WHERE source = 'a'")
    assert desk.publish([A], POSTS, COLUMNS).rows == {"left_deleted": 1}
    assert sources(database) == ["b"]


def test_a_table_of_webants_own_is_mended_unless_it_may_not_be_updated(desk, database):
    for attributes, table, rows in (('table="u"', "u", {"inserted": 1}), (ONCE, "t", {"left_deleted": 1})):
        desk.publish([A, B], attributes)
        database.sql(f"DELETE FROM {table} WHERE id = 'a'")
        assert desk.publish([A, B], attributes).rows == rows


@pytest.mark.parametrize("is_foreign", [False, True])
def test_a_dropped_table_is_filled_again_even_if_another_job_makes_it(desk, database, tmp_path_factory, is_foreign):
    if is_foreign:
        database.sql("CREATE TABLE t (id VARCHAR(9), title TEXT)")
    desk.publish([A, B], ONCE)
    database.sql("DELETE FROM t WHERE id = 'a'")
    desk.publish([A, B], ONCE)
    database.sql("DROP TABLE t")
    assert desk.publish([A, B], ONCE, dry=True).rows == {"inserted": 2}
    Desk(tmp_path_factory.mktemp("other"), database.url).publish([C], ONCE)
    assert desk.publish([A, B], ONCE).rows == {"inserted": 2}


def test_nested_rows_stay_deleted_with_what_is_nested_in_them(desk, database):
    tags = f'<record name="tags" css="a">{fields(tag="text")}</record>'
    desk.filters += f'<record name="notes" css="a" key="by">{fields(by="text")}{tags}</record>'
    database.sql("CREATE TABLE t (id VARCHAR(9), title TEXT)", 'CREATE TABLE t_notes (id VARCHAR(9), "by" VARCHAR(9))')

    def publish(authors, **options):
        notes = [{"by": one, "tags": [{"tag": one}]} for one in authors]
        rows = desk.publish([A | {"notes": notes}, B | {"notes": notes[:1]}], **options).rows
        held = (database.sql(f'SELECT id, "by" FROM {table}') for table in ("t_notes", "t_notes_tags"))
        return rows, *(" ".join(sorted(map("".join, some))) for some in held)

    publish("xy")
    database.sql(*(f"""DELETE FROM {one} WHERE "by" = 'y' OR id = 'b'""" for one in ("t_notes", "t_notes_tags")))
    database.sql("DELETE FROM t WHERE id = 'b'")
    assert publish("xyz") == ({"changed": 1, "left_deleted": 2}, "ax az", "ax az")
    assert publish("xy") == ({"changed": 1, "left_deleted": 2}, "ax", "ax")
    assert publish("xyz") == ({"changed": 1, "left_deleted": 2}, "ax az", "ax az")
    assert publish("xyz", restore=["all"]) == ({"changed": 1, "inserted": 1}, "ax ay az bx", "ax ay az bx")


def test_a_row_that_was_claimed_and_never_written_is_written(desk, database, crashing):
    make_posts(database)
    crashing(PublishedRows, "put", lambda: desk.publish([A], POSTS, COLUMNS))
    change(desk.folder / "state.db", "UPDATE runs SET finished = '2026-01-01'")
    assert sources(database) == []
    assert desk.publish([A], POSTS, COLUMNS).rows == {"inserted": 1}


def test_a_row_that_the_job_removed_just_before_a_crash_comes_back(desk, database, crashing):
    make_posts(database)
    desk.publish([A, B], POSTS, COLUMNS)
    crashing(tables.TableTarget, "withdraw", lambda: desk.publish([B], POSTS, COLUMNS))
    assert desk.publish([A, B], POSTS, COLUMNS).rows == {"inserted": 1}


@pytest.mark.parametrize(("is_finished", "rows"), [(True, {"left_deleted": 1}), (False, {"inserted": 1})])
def test_the_claims_of_an_earlier_version_count_if_its_run_finished(desk, database, is_finished, rows):
    make_posts(database)
    desk.publish([A, B], POSTS, COLUMNS)
    as_released(desk, is_finished=is_finished)
    database.sql("DELETE FROM posts WHERE source = 'a'")
    assert desk.publish([A, B], POSTS, COLUMNS).rows == rows
    database.sql("DELETE FROM posts")
    assert desk.publish([A, B], POSTS, COLUMNS).rows == {"left_deleted": 2}


class TestFiles:
    @pytest.fixture
    def desk(self, tmp_path):
        self.posts = tmp_path / "posts"
        desk = Desk(tmp_path, "")
        desk.publish([A, B], *FILES)
        return desk

    def files(self):
        return {path.stem: path.read_text() for path in self.posts.glob("*.txt")}

    def test_a_file_stays_deleted_until_it_is_asked_for(self, desk):
        (self.posts / "A.txt").unlink()
        assert desk.publish([A, B], *FILES, dry=True).rows == {"left_deleted": 1}
        assert desk.publish([A | {"title": "New"}, B], *FILES).rows == {"left_deleted": 1}
        assert desk.publish([], *FILES).rows == {"deleted": 1}
        assert desk.publish([A, C | {"title": "A"}], *FILES).rows == {"left_deleted": 1}
        assert list(self.files().values()) == ["c"]
        assert desk.publish([A], *FILES, restore=["a"]).rows == {"deleted": 1}
        assert self.files() == {"A": "a"}

    def test_files_are_written_again_if_they_may_be_updated_or_their_folder_is_gone(self, desk):
        (self.posts / "A.txt").unlink()
        desk.publish([A, B], *FILES)
        shutil.rmtree(self.posts)
        desk.publish([A, B], *FILES)
        assert self.files() == {"A": "a", "B": "b"}
        (self.posts / "A.txt").unlink()
        desk.publish([A, B], *FILES)
        desk.publish([A, B], FILES[0].removesuffix('update="false"'), FILES[1])
        assert self.files() == {"A": "a", "B": "b"}

    @pytest.mark.parametrize("step", [(many_files.ManyFiles, "_remove_left_over"), (many_files.Replacement, "commit")])
    def test_a_crash_deletes_no_file_and_restores_none(self, desk, crashing, step):
        (self.posts / "A.txt").unlink()
        records = [A, C, B | {"title": "New"}]
        crashing(*step, lambda: desk.publish(records, *FILES))
        desk.publish(records, *FILES)
        assert self.files() == {"C": "c", "New": "b"}

    @pytest.mark.parametrize(("is_finished", "names"), [(True, ["B"]), (False, ["A", "B"])])
    def test_the_list_of_an_earlier_version_counts_if_its_run_finished(self, desk, is_finished, names):
        as_released(desk, is_finished=is_finished)
        (self.posts / "A.txt").unlink()
        for _ in range(2):
            desk.publish([A, B], *FILES)
            assert sorted(self.files()) == names
