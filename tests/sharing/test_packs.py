"""What a pack may hold, and how it is read."""

import contextlib
import stat
import struct
import tracemalloc
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sharing.samples import named, zipped
from webant.errors import Mistake
from webant.sharing.names import name_in, renamed
from webant.sharing.packs import pack, pack_tree
from webant.sharing.rule_list import checked
from webant.sharing.trees import Bundle, is_plain

RULE = named().encode()
BUNDLE = Bundle(RULE, {"list.html": b"<p>a</p>", "列表.json": b"{}"})


def read(data):
    tree = pack_tree(data, "a.zip")
    (path,) = tree.rules
    return tree.bundle(path)


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def test_a_pack_is_the_same_whenever_and_in_whatever_order_it_is_made():
    data = pack("news", BUNDLE)
    assert data == pack("news", Bundle(RULE, dict(reversed(BUNDLE.pages.items()))))
    assert data[10:14] == b"\0\0\x21\0", "the date is that of 1 January 1980"
    assert read(data) == BUNDLE


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        *((name, "leads out") for name in ("../a", "news.pages/../../a", "..\\a", "/tmp/a", "\\\\host\\a", "C:a", "C:\\a", "__MACOSX/../../a")),
        *((f"news.pages/{name}", "every system") for name in ("NUL", "com1.html", "a:stream", "a.", "a ", "a\x1b[2J", "a\u202e", "/a", "茶" * 90)),
        (link("news.pages/b.html"), "is a link"),
        (link("news.pages"), "is a link"),
        ("news.xml", "twice"),
        ("NEWS.pages/A.html", "by case alone"),
        ("news.pages\\a.html", "twice"),
        ("news.pages/deeper/a.html", "directly in the folder"),
    ],
)  # fmt: skip
def test_one_bad_entry_refuses_the_pack(entry, message):
    with pytest.raises(Mistake, match=message):
        read(zipped(("news.xml", RULE), ("news.pages/a.html", "a"), (entry, "x")))


def test_packs_past_a_limit_are_refused_unread():
    bomb = zipped(("news.xml", RULE), ("news.pages/a.html", bytes(20_000_000)))
    size = bomb.rindex(b"PK\1\2") + 24
    cases = {
        "200 times its size": bomb,
        "4,000,000,": bomb[:size] + struct.pack("<I", 4_000_000_000) + bomb[size + 4 :],
        "damaged": bomb[:size] + struct.pack("<I", 10) + bomb[size + 4 :],
        "5,000 files": zipped(*((str(number), "") for number in range(5001))),
        "2,000 files": zipped(("news.xml", RULE), *((f"news.pages/{number}.html", "") for number in range(2001))),
        "another method": zipped(("news.xml", RULE), method=zipfile.ZIP_BZIP2),
        "holds no rule": zipped(("news.xml", "<rss/>")),
    }
    tracemalloc.start()
    for message, data in cases.items():
        with pytest.raises(Mistake, match=message):
            read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def unmarked(entries, encoding):
    """A zip whose names are in this encoding, and do not say so."""
    names = {chr(65 + number) * len(name.encode(encoding)): name for number, (name, _) in enumerate(entries)}
    data = zipped(*zip(names, (content for _, content in entries), strict=True))
    for stand_in, name in names.items():
        data = data.replace(stand_in.encode(), name.encode(encoding))
    return data


@pytest.mark.parametrize(
    ("top", "separator", "encoding"),
    [("", "/", "utf-8"), ("./", "/", "utf-8"), ("新建文件夹/", "/", "gbk"), ("我的 規則 (2)/誠/", "\\", "gbk"), (unicodedata.normalize("NFD", "règles/"), "/", "utf-8")],
)  # fmt: skip
def test_a_pack_that_was_zipped_again_is_the_same(top, separator, encoding):
    litter = {
        "__MACOSX/._新闻.xml": RULE,
        "新闻.pages/.DS_Store": b"x",
        "新闻.pages/Thumbs.db": b"x",
        "read me.txt": b"x",
        "新闻.pages/conftest.py": b"x",
    }
    entries = [((top + name).replace("/", separator), data) for name, data in (litter | BUNDLE.files("新闻")).items()]
    assert read(unmarked(entries, encoding)) == BUNDLE


@given(st.lists(st.tuples(st.integers(0, 420), st.integers(0, 255)), max_size=4), st.integers(0, 30))
def test_a_damaged_pack_is_refused_or_read_right(slips, cut):
    data = bytearray(zipped(*BUNDLE.files("news").items()))
    for place, byte in slips:
        data[-1 - place] = byte
    with contextlib.suppress(Mistake):
        assert read(bytes(data[: len(data) - cut * (cut > 25)])).source == RULE


@given(
    st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "A", ":", "con", " ", "茶", "\0", "news.pages"]), max_size=6)
)
def test_only_plain_names_come_out_of_a_pack(pieces):
    with contextlib.suppress(Mistake):
        assert all(map(is_plain, read(zipped(("news.xml", RULE), (f"news.pages/{''.join(pieces)}.html", "x"))).pages))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_renaming_changes_the_name_alone(encoding):
    head = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n<!-- <rule name="旧"> -->\r\n'
    source = (head + named("新闻", '<about author="红茶和绿茶"/>')).encode(encoding)
    rule = checked(renamed(source, "通知"), "a")
    assert (name_in(source), rule.name, rule.about.author) == ("新闻", "通知", "红茶和绿茶")
    assert '\r\n<!-- <rule name="旧"> -->\r\n' in rule.source.decode()
