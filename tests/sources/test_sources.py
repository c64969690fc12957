import shutil
import tracemalloc
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from uuid import UUID

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.rules import write
from webant.drivers.databases import engine_for
from webant.drivers.grants import Grants
from webant.language.globs import Glob
from webant.sources.folder import FolderSource
from webant.sources.query import QuerySource
from webant.sources.rows import Bundle, plain
from webant.testing.sources import SourceContract
from webant.values.codec import unpack


class TestFolder(SourceContract):
    name = "folder"

    @pytest.fixture(autouse=True)
    def place(self, tmp_path):
        self.folder = tmp_path / "in"

    def holding(self, texts):
        self.spoil()
        self.folder.mkdir()
        return FolderSource.Options(write(self.folder, {f"{n % 2}/{n} é.txt": text for n, text in enumerate(texts)}))

    def spoil(self):
        shutil.rmtree(self.folder, ignore_errors=True)


class TestQuery(SourceContract):
    name = "db"

    @pytest.fixture(autouse=True)
    def place(self, database):
        self.database = database
        database.sql(f"CREATE TABLE t (text TEXT {'CHARACTER SET utf8mb4' * (database.name == 'mariadb')})")

    def holding(self, texts):
        engine = engine_for(self.database.url)
        with engine.begin() as connection:
            connection.execute(sa.text("DELETE FROM t"))
            for text in texts:
                connection.execute(sa.text("INSERT INTO t VALUES (:text)"), {"text": text})
        engine.dispose()
        return QuerySource.Options(self.database.url, "SELECT * FROM t")

    def spoil(self):
        self.database.sql("DROP TABLE t")

    def test_a_large_result_is_not_held_in_memory(self):
        options = self.holding(["x" * 100] * 40)
        source = QuerySource(replace(options, query="SELECT a.* FROM t a, t b, t c"), Grants())
        next(source.entries())
        tracemalloc.start()
        try:
            assert sum(1 for _ in source.entries()) == 64_000
            assert tracemalloc.get_traced_memory()[1] < 3_000_000
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize(
    ("glob", "taken", "left"),
    [
        ("*.mp3", ["a.mp3", "x/y/B.MP3"], ["a.mp3.txt"]),
        ("**/*.pdf", ["a.pdf", "x/y/a.pdf"], ["a.pdf/b"]),
        ("2026/*.pdf", ["2026/a.pdf"], ["2026/x/a.pdf", "old/2026/a.pdf"]),
        ("./*.csv", ["a.csv"], ["x/a.csv"]),
        ("x\\**", ["x/a", "x/y/a"], ["y/a"]),
        ("*.csv | café*", ["a.csv", "cafe\u0301.txt"], ["a.txt"]),
    ],
)
def test_globs(glob, taken, left):
    assert [path for path in taken + left if Glob(glob).matches(path)] == taken


@given(
    *[st.lists(st.sampled_from(steps), min_size=2, max_size=4) for steps in (["a", "b", "*", "?b"], ["a", "b", "ab"])]
)
def test_a_glob_without_two_stars_is_pathlibs(steps, names):
    glob, path = "/".join(steps), "/".join(names)
    assert Glob(glob).matches(path) == PurePosixPath(f"/{path}").match(f"/{glob}")


def test_values_of_any_database_become_plain():
    row = [
        b"\xe8\x8c\xb6",
        memoryview(b"\xff"),
        float("nan"),
        2**64,
        UUID(int=1),
        timedelta(hours=26, minutes=5),
        -timedelta(seconds=61),
    ]
    assert plain(row) == [
        "茶",
        "/w==",
        None,
        Decimal(2**64),
        "00000000-0000-0000-0000-000000000001",
        "26:05:00",
        "-00:01:01",
    ]


def bundles(rows):
    bundle = Bundle()
    return [bundle.take()[1] for number, row in enumerate(rows, 1) if bundle.add(row) or number == len(rows)]


@settings(max_examples=20)
@given(st.integers(0, 2999))
def test_bundles_lose_no_row_and_a_removal_changes_few(gone):
    rows = [{"id": number} for number in range(3000)]
    before, after = bundles(rows), bundles(rows[:gone] + rows[gone + 1 :])
    assert [row for body in before for row in unpack(body)] == rows
    assert len(set(after) - set(before)) <= 2 < len(before)
