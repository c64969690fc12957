import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import rule
from webant.language.markup import read_markup
from webant.sharing.editor_text import retyped, text_in

ENCODINGS = {
    "utf-8": b"",
    "utf_8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "gbk": b"",
    "big5": b"",
}
PIECES = ["\t", " ", "<!-- 中文 -->", "<![CDATA[<b>]]>", "&amp;", "&#x41;", "</textarea>", "上不", "\x0c", "<a b='c'/>"]
contents = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@st.composite
def files(draw):
    """An encoding, and lines that differ from each other, with their ends."""
    encoding = draw(st.sampled_from(list(ENCODINGS)))
    lines = [f"{text}{number}" for number, text in enumerate(draw(st.lists(contents, min_size=2, max_size=12)))]
    # After a blank line a declaration does not count.
    blank = [""] * (encoding.startswith("utf") and draw(st.booleans()))
    lines = [*blank, f'<?xml version="1.0" encoding="{encoding}"?>', *lines]
    ends = [draw(st.sampled_from(["\n", "\r\n", "\r"])) for _ in lines]
    ends[-1] *= draw(st.booleans())
    return encoding, list(zip(lines, ends, strict=True))


def written(encoding, lines):
    return ENCODINGS[encoding] + "".join(text + end for text, end in lines).encode(encoding)


def typed(lines):
    return "".join(text + "\n" * bool(end) for text, end in lines)


@given(st.binary(max_size=60), st.sampled_from([b"", *ENCODINGS.values()]))
def test_any_file_that_is_not_edited_keeps_its_bytes(data, mark):
    assert retyped(mark + data, text_in(mark + data)) == mark + data


@given(st.binary(max_size=40), st.sampled_from([b"", *ENCODINGS.values()]), st.text("ab \t\n", max_size=12))
def test_any_file_reads_as_what_was_typed_over_it(data, mark, text):
    assert text_in(retyped(mark + data, text)) == text


@given(files(), st.data())
def test_only_the_edited_lines_differ(file, data):
    encoding, lines = file
    source = written(encoding, lines)
    assert text_in(source) == typed(lines)
    for number in data.draw(st.sets(st.integers(2, len(lines) - 1), min_size=1)):
        lines[number] = (data.draw(contents) + "改", lines[number][1])
    assert retyped(source, typed(lines)) == written(encoding, lines)


@given(files(), st.data())
def test_an_added_line_ends_as_the_one_above_and_a_removed_one_leaves_no_trace(file, data):
    encoding, lines = file
    at = data.draw(st.integers(2, len(lines) - 1))
    longer = [*lines[:at], ("新", lines[at - 1][1]), *lines[at:]]
    assert retyped(written(encoding, lines), typed(longer)) == written(encoding, longer)
    assert retyped(written(encoding, longer), typed(lines)) == written(encoding, lines)


@pytest.mark.parametrize("encoding", ["gbk", "iso-8859-1", "shift_jis"])
def test_a_character_that_the_encoding_lacks_is_still_read(encoding):
    source = f'<?xml version="1.0" encoding="{encoding}"?>\n<a b="X">X<![CDATA[<X>]]><!-- X --></a>'.encode()
    saved = retyped(source, text_in(source).replace("X", "😀¥€한"))
    root = read_markup(saved, [])
    assert (root.attributes, root.text) == ({"b": "😀¥€한"}, "😀¥€한<😀¥€한>")
    assert saved.startswith(source[:40])
    assert b"<!-- &#128512;" in saved


def test_bytes_that_python_cannot_write_stay_on_their_line():
    source = b'<?xml version="1.0" encoding="gbk"?>\r\n<a>\x80\r\n\xff\xff\r\nold</a>'
    assert retyped(source, text_in(source).replace("old", "new")) == source.replace(b"old", b"new")


def test_the_halves_of_two_letters_are_no_line_end():
    source = codecs.BOM_UTF16_LE + "<a>\u0a41\u4e00\r\nold\n</a>".encode("utf-16-le")
    assert retyped(source, text_in(source).replace("old", "new")).decode("utf-16") == "<a>\u0a41\u4e00\r\nnew\n</a>"


def test_an_edited_declaration_is_made_true():
    text = '<?xml version="1.0" encoding="gbk"?>\r\n<a>中文</a>\n'
    changed = text.replace("gbk", "utf-8")
    assert retyped(text.encode("gbk"), changed) == changed.encode()
    assert retyped(changed.encode(), text) == text.encode("gbk")


def test_undeclared_gbk_stays_so_unless_it_would_be_misread():
    text = rule(more="<about>采集新闻列表和正文</about>")
    assert retyped(text.encode("gbk"), text.replace("新闻", "文章")) == text.replace("新闻", "文章").encode("gbk")
    # In GBK these two words are also two letters in UTF-8.
    doubtful = text.replace("采集新闻列表和正文", "小说")
    assert retyped(text.encode("gbk"), doubtful) == doubtful.encode()


def test_gbk_under_a_stale_declaration_stays_so():
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<a>新闻列表</a>\n<b/>'
    assert retyped(text.encode("gbk"), text.replace("<b/>", "<c/>")) == text.replace("<b/>", "<c/>").encode("gbk")
