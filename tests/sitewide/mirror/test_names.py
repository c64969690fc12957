import posixpath
import re
import sqlite3
from contextlib import closing
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.extraction.assets import Outline
from webant.job.files.originals import Original
from webant.language.file_names import folded
from webant.sitewide.mirror.layout import Layout
from webant.sitewide.mirror.names import address_between, name_of


@pytest.mark.parametrize(
    ("path", "kind", "label", "name"),
    [
        ("", "html", "", "index.html"),
        ("a/b", "html", "", "a/b.html"),
        ("v1.2", "html", "", "v1.2.html"),
        ("list.php?page=2", "html", "", "list_php@page=2.html"),
        ("a.css?v=3", "css", "", "a@v=3.css"),
        ("a.php", "css", "", "a_php.css"),
        ("a.tar.gz?x", "", "", "a@x.tar.gz"),
        ("photo", "", "image/png", "photo.png"),
        ("get.php?id=1", "", "application/pdf", "get_php@id=1.pdf"),
        ("%E4%B8%AD/%D6%D0.txt", "", "", "中/%D6%D0.txt"),
        ("con/aux.txt", "", "", "_con/_aux.txt"),
        ("..%2F..%2Fx/a%5Cb%3A.txt", "", "", "_._.._x/a_b_.txt"),
        (".htaccess", "", "", "_htaccess"),
    ],
)
def test_names_are_readable(path, kind, label, name):
    assert name_of(f"http://a.example:81/{path}", kind, label) == f"a.example_81/{name}"


PIECES = [
    "a",
    "A",
    "a.html",
    "A.HTML",
    "index.html",
    "é",
    "e\u0301",
    "nul",
    "a.",
    "a ",
    ".. ",
    "a/b",
    "中" * 99,
    "x" * 300,
    "",
]
URLS = st.builds(
    lambda pieces, query: "http://a.example/" + "/".join(quote(piece, safe="") for piece in pieces) + query,
    st.lists(st.sampled_from(PIECES), max_size=5),
    st.sampled_from(["", "?a", "?A", "?" + "q" * 400]),
)


def paths_of(kinds):
    with closing(sqlite3.connect(":memory:")) as db:
        layout = Layout(db, str, "utf-8")
        for url, kind in kinds:
            layout.add(url, Original(url, url, Outline(kind, "utf-8", False, url, {}), "", 200, []))
        layout.settle()
        return {copy.url: copy.path for copy in layout.copies()}


@given(st.dictionaries(URLS, st.sampled_from(["html", ""]), min_size=1, max_size=12))
def test_each_url_gets_a_safe_file_of_its_own_in_any_order(kinds):
    paths = paths_of(kinds.items())
    assert paths == paths_of(reversed(kinds.items()))
    files = {folded(path) for path in paths.values()}
    folders = {path[: cut.start()] for path in paths.values() for cut in re.finditer("/", path)}
    assert len(files) == len(kinds)
    assert len(set(map(folded, folders)) - files) == len(folders)
    for path in paths.values():
        assert len(path) < 220
        for part in path.split("/"):
            assert 0 < len(part.encode()) < 240
            assert not re.search(r'[<>:"|?*\\]|^\.|[. ]$|^nul(\.|$)', part)
        for other in paths.values():
            assert posixpath.normpath(f"{path}/../{unquote(address_between(path, other))}") == other
