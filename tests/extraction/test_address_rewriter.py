import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.extraction.assets import mirror_note, outline_of, rewritten
from webant.extraction.documents import Document
from webant.extraction.nodes import parse_html
from webant.extraction.styles import swap_in_script, swap_in_style

SITE = "http://a.example/d/"


def place(url, role):
    return None if "away" in url else f"{role}-{url.rpartition('/')[2].replace('?', '@')}"


def copy(body, content_type="text/html"):
    body = body.encode() if isinstance(body, str) else body
    document = Document(SITE, body, content_type, headers=lambda: {"content-type": content_type})
    return rewritten(mirror_note(document), body, place)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<a class="x" href="b#top">', '<a class="x" href="link-b#top">'),
        ("<A  HREF = b\nTITLE='>'>", "<A href=\"link-b\"\nTITLE='>'>"),
        ('<a href="/away?a=1&copy=2&amp;b#f">', '<a href="http://a.example/away?a=1&amp;copy=2&amp;b#f">'),
        ('<base href="/away/" target=_top><a href="b">', '<base target=_top><a href="http://a.example/away/b">'),
        ('<img srcset="a,1.png 1x,b.png, data:image/gif;base64,AA 3x">', '<img srcset="file-a,1.png 1x,file-b.png, data:image/gif;base64,AA 3x">'),
        ('<img src="data:," data-src="a.png" class="lazyload">', '<img src="file-a.png" data-src="file-a.png" class="lazyloaded">'),
        ('<img file="a.png"/>', '<img src="file-a.png" file="file-a.png"/>'),
        ('<p data-bg="a.png">', '<p style="background-image:url(\'file-a.png\')" data-bg="file-a.png">'),
        ('<link rel=stylesheet href="a.php" integrity="sha256-x" crossorigin>', '<link rel=stylesheet href="style-a.php">'),
        ('<meta http-equiv="Content-Security-Policy" content="default-src \'self\'">x', "x"),
        ('<meta http-equiv=refresh content="0; URL=b">', '<meta http-equiv=refresh content="0; URL=link-b">'),
        ('<p style="background:url(&quot;a.png&quot;)">', '<p style="background:url(&quot;file-a.png&quot;)">'),
        ("<style>@import 'a';</style><frame src=b>", "<style>@import 'style-a';</style><frame src=\"link-b\">"),
        ('<script type="module">import "/a.js"</script>', '<script type="module">import "./file-a.js"</script>'),
        ('<svg><title/><use xlink:href="s.svg#i"/></svg>', '<svg><title/><use xlink:href="file-s.svg#i"/></svg>'),
        ('<video poster="p.png"><track src="t.vtt">', '<video poster="file-p.png"><track src="file-t.vtt">'),
        ('1 < 2 <b>x</b><!x><a href="b">', '1 < 2 <b>x</b><!x><a href="link-b">'),
    ],
)  # fmt: skip
def test_addresses_are_rewritten(source, expected):
    assert copy(source).decode() == expected


@pytest.mark.parametrize(
    "source",
    [
        '<!-- <a href="b"> --><textarea><a href="b"></textarea>',
        "<script>document.write('<img src=\"a.png\">')</script>",
        '<p title="<a href=b>" data-src="no address" data-url="/b">',
        '<a href="#top"><a href="mailto:a@b"><a href="javascript:f()"><a href=""><a href="http://[">',
        '<p style="fill:url(#g)"><img src="a.png',
    ],
)
def test_what_is_no_address_stays(source):
    assert copy(source).decode() == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("@import url(a) screen;b{x:URL( 'b c' )}", "@import url(style-a) screen;b{x:url('file-b\\20 c')}"),
        ("/* url(a) */a{content:'url(b)'}@namespace url(http://n/);", None),
        ('a{x:image-set("a" type("image/png"),url(b) 2x);y:"c"}', 'a{x:image-set("file-a" type("image/png"),url(file-b) 2x);y:"c"}'),
        ("a{x:url(a\\(1\\).png)}", "a{x:url(file-a\\28 1\\29 .png)}"),
    ],
)  # fmt: skip
def test_style_sheets(source, expected):
    assert swap_in_style(source, place) == (expected or source)


def test_a_script_keeps_bare_names():
    source = 'import a from "react"; export * from "../b.js"; import("./c.mjs")'
    assert swap_in_script(source, place) == source.replace("../b", "./file-b").replace("./c", "./file-c")


@pytest.mark.parametrize(
    ("encoding", "head", "label"),
    [
        ("gbk", "", "text/html; charset=gbk"),
        ("gbk", '<meta charset="utf-8">', "text/html; charset=gb2312"),
        ("gbk", '<meta charset="gbk">', "text/html"),
        ("utf-8", f"<!--{' ' * 2000}--><meta charset=utf-8>", "text/html; charset=utf-8"),
        *((name, "", f"text/html; charset={name}") for name in ("big5", "shift_jis", "euc-jp", "euc-kr", "iso-2022-jp", "utf-16")),
    ],
)  # fmt: skip
def test_a_copy_says_its_own_encoding(encoding, head, label):
    source = f'<!doctype html><html><head>{head}</head><body><a href="b" title="功能">中文</a>'
    result = copy(source.encode(encoding), label)
    assert '<a href="link-b" title="功能">中文' in Document("file:///copy.html", result).text
    assert b"charset" in result[:100] or result.startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("name", ["gbk", "gb2312", "big5", "shift_jis", "euc-kr", "utf-8"])
def test_a_page_that_says_its_encoding_keeps_its_bytes(name):
    body = f'<meta http-equiv="Content-Type" content="text/html; charset={name}">中'.encode(name) + b"\xff"
    assert copy(body, f"text/html; charset={name}") == body


def test_a_style_sheet_says_its_own_encoding():
    body = 'a{font:"宋体"}'.encode("gbk")
    assert (
        rewritten(outline_of(SITE, "text/css; charset=gbk", body, "css"), body, place) == b'@charset "gb18030";' + body
    )


PIECES = ["<a ", "<img ", "<p ", "href=", "src=", "title=", '"', "'", ">", "/", " ", "b", "<!--", "-->", "<", "=", "\n"]


@given(st.lists(st.sampled_from([*PIECES, "<script>", "</script>", "<title>", "</title>"]), max_size=25).map("".join))
def test_a_browser_finds_the_same_elements_and_text_in_the_copy(source):
    def seen(text):
        root = parse_html(text)
        return [(node.tag, sorted(node.attributes)) for node in root.css("*")], root.text()

    result = copy(source).decode()
    assert seen(result) == seen(source)
    assert not parse_html(result).css('a[href="b"], img[src="b"]')
