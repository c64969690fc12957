import io
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.samples import PICTURE, locked_pdf, pdf, scanned_pdf
from webant.media.pdf import read_pdf
from webant.media.properties import moment_of
from webant.media.prose import plain, urls_in
from webant.media.salvage import pdfminer_pages

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreateDate="2020-05-06T07:08:09Z">
<dc:title><rdf:Alt><rdf:li xml:lang="de">Tee</rdf:li><rdf:li xml:lang="x-default">茶经</rdf:li></rdf:Alt></dc:title>
<dc:creator><rdf:Seq><rdf:li>A</rdf:li><rdf:li>B</rdf:li></rdf:Seq></dc:creator>
<dc:language><rdf:Bag><rdf:li>zh</rdf:li></rdf:Bag></dc:language></rdf:Description></rdf:RDF></x:xmpmeta>"""
BEIJING = timezone(timedelta(hours=8))


def read(data, encoding=None):
    return read_pdf(io.BytesIO(data), encoding)


@pytest.mark.parametrize("password", [None, ""])
@pytest.mark.parametrize(
    ("before", "after"), [(b"", b""), (b"<b>Warning</b>: x\n" * 90, b"<p>footer</p>" * 500)], ids=["clean", "junk"]
)
def test_a_pdf_gives_its_text_properties_and_links(password, before, after):
    pages, links = ["One\nsee https://a.test/x.", "", "第二页 𠮷"], ["../b.pdf", "https://c.test/", "../b.pdf"]
    data = pdf(
        pages,
        title="茶经",
        author="Lu",
        date="D:20240102030405+08'00'",
        language="zh-CN",
        links=links,
        password=password,
    )
    media = read(before + data + after)
    assert media.values == {
        "text": "One\nsee https://a.test/x.\n\n第二页 𠮷",
        "title": "茶经",
        "author": "Lu",
        "date": datetime(2024, 1, 2, 3, 4, 5, tzinfo=BEIJING),
        "language": "zh-CN",
        "pages": 3,
    }
    assert (media.links, media.fault) == (["../b.pdf", "https://c.test/", "https://a.test/x"], None)


def test_xmp_gives_what_info_lacks():
    values = read(pdf(title="untitled", xmp=XMP)).values
    assert [values[name] for name in ("title", "author", "language", "date")] == [
        "茶经",
        "A, B",
        "zh",
        datetime(2020, 5, 6, 7, 8, 9, tzinfo=UTC),
    ]
    assert read(pdf(title="Info", xmp=XMP)).values["title"] == "Info"


@pytest.mark.parametrize(
    ("written", "encoding", "title"),
    [
        (b"Caf\xe9 \x84 it\x90s \x93ne", None, "Café — it’s ﬁne"),
        (b"\xfe\xff\0\x1ben\0\x1b\0A\0\0", None, "A"),
        ("年度报告".encode(), None, "年度报告"),
        ("年度报告".encode("gbk"), "gbk", "年度报告"),
        ("年度报告".encode("gbk"), None, None),
    ],
)
def test_titles_in_every_encoding(written, encoding, title):
    media = read(pdf(title=written), encoding)
    assert media.values.get("title") == title
    assert media.fault is None if title else 'encoding="gbk"' in media.fault


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("D:20240102", date(2024, 1, 2)),
        ("D:202401020304", datetime(2024, 1, 2, 3, 4)),
        ("20240102030405Z00'00'", datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("D:20240102030405+08", datetime(2024, 1, 2, 3, 4, 5, tzinfo=BEIJING)),
        ("D:20240102030405+8'00'", datetime(2024, 1, 2, 3, 4, 5, tzinfo=BEIJING)),
        ("2024-01-02T03:04+08:00", datetime(2024, 1, 2, 3, 4, tzinfo=BEIJING)),
        ("D:2024", None),
        ("D:20241302", None),
        ("D:00000101000000Z", None),
    ],
)
def test_dates(text, moment):
    assert moment_of(text) == moment


@pytest.mark.parametrize(
    ("data", "reason", "values"),
    [
        (locked_pdf(), "locked", {}),
        (scanned_pdf(2, title="T"), "scanned", {"title": "T", "pages": 2}),
        (
            pdf(["a", PICTURE]),
            "scanned: there are pictures and no text on 1 of its 2 pages (2)",
            {"text": "a", "pages": 2},
        ),
        (pdf(""), "no text", {"pages": 1}),
        (pdf()[:300], "corrupt", {}),
        (b"%PDF-1.4\n" + bytes(range(256)), "corrupt", {}),
        (b"", "corrupt", {}),
        (pdf("kept").partition(b"startxref")[0], "corrupt", {"text": "kept", "pages": 1}),
    ],
    ids=range(8),
)
def test_what_is_lacking_has_a_reason(data, reason, values):
    media = read(data)
    assert reason in media.fault
    assert media.values == values


def test_the_numbers_of_glyphs_are_not_given_as_text():
    font = b"/Type0/Encoding/Identity-H/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/A>>]"
    media = read(pdf("abcdefgh").replace(b"/Type1", font).replace(b"/ToUnicode", b"/Other"))
    assert media.values == {"pages": 1}
    assert "name no letters" in media.fault


def with_unmapped_font(*lines):
    """A page whose lines of bytes are glyph numbers, in a second font that names no letters."""
    font = b"/G<</Type/Font/Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/A>>]>>"
    data = pdf("\n".join(one if isinstance(one, str) else "?" for one in lines)).replace(b"/Font<<", b"/Font<<" + font)
    for one in lines:
        if isinstance(one, bytes):
            data = data.replace(b"<3f>'", b"/G 9 Tf <%s>' /F 9 Tf" % one.hex().encode(), 1)
    return data


@pytest.mark.parametrize("numbers", ["+HOORZRUOG" * 4, "!#$%&'()*+,-./0123456789", "\u05d0\u1234\u0e01\u2345" * 3])
def test_glyph_numbers_are_left_out_whatever_they_spell(numbers):
    glyphs = numbers.encode("utf-16-be")
    whole, part = read(with_unmapped_font(glyphs)), read(with_unmapped_font("A line of real words " * 4, glyphs))
    assert (whole.values, whole.fault.code) == ({"pages": 1}, "media.fonts_unmapped")
    assert (part.values["text"].split("\n")[1:], part.fault.code) == (["\ufffd"], "media.fonts_unmapped")
    assert [(page.text, page.flaw) for page in pdfminer_pages(io.BytesIO(with_unmapped_font(glyphs)))] == [
        ("", "unmapped")
    ]


def test_a_lost_bullet_is_no_fault_and_numbers_that_are_ascii_are_read():
    media = read(with_unmapped_font(b"\0\3", "Tea"))
    assert (media.values["text"], media.fault) == ("\ufffdTea", None)
    words = "These numbers are letters in their order"
    assert read(with_unmapped_font(words.encode("utf-16-be"))).values["text"] == words


@pytest.mark.parametrize(
    ("pages", "code"),
    [
        ([PICTURE, "a"], None),
        ([PICTURE, "a", "b", PICTURE], None),
        ([PICTURE, "a", PICTURE, "b"], "media.pictures_only"),
        ([PICTURE, PICTURE, "a"], "media.scanned"),
    ],
)
def test_a_cover_is_no_scan(pages, code):
    fault = read(pdf(pages)).fault
    assert (fault and fault.code) == code


def test_a_long_pdf_keeps_every_page_in_order():
    pages = [f"page {number}" for number in range(450)]
    assert read(pdf(pages)).values["text"] == "\n\n".join(pages)


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr("webant.media.pdf.CHARACTERS", 5)
    assert "limit of 5 characters" in read(pdf(["abc", "def"])).fault


def test_pdfminer_reads_what_pdfium_cannot_open():
    data = pdf("saved", links=["a.html"]).replace(b"%PDF-", b"%XYZ-")
    assert [(page.text, page.links) for page in pdfminer_pages(io.BytesIO(data))] == [("saved", ["a.html"])]
    assert read(data).values == {"text": "saved", "pages": 1}


@pytest.mark.parametrize("text", ["שלום עולם טוב", "مرحبا بكم جميعا"])
def test_right_to_left_text_is_in_reading_order(text):
    assert read(pdf(text[::-1])).values["text"] == text


def test_the_letters_of_a_right_to_left_ligature_keep_their_order():
    data = pdf("س😀م"[::-1]).replace(b"<d83dde00>", b"<06440627>")
    assert read(data).values["text"] == "سلام"


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("con-\nsectetur", "consectetur"),
        ("a well-\nknown and well-known", "a well-known and well-known"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("at http://a.test/big-\nfile", "at http://a.test/big-file"),
        ("oﬃce ⽂件，① x²", "office 文件，① x²"),
    ],
)
def test_words_are_whole(shown, text):
    assert read(pdf(shown)).values["text"] == text


@settings(derandomize=True, max_examples=200)
@given(st.text(st.sampled_from("ab- \r\n\0\xad\ufffe\ud800中")))
def test_text_can_be_stored_anywhere(shown):
    assert set(plain(shown)) <= set("ab- \n中")


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("(see http://a.test/x_(y)), 见https://b.test/z。", ["http://a.test/x_(y)", "https://b.test/z"]),
        ("http://a.test/?q=\n1 http://a.test/文件 http://www", []),
        ("http://linked.test/lo\nng", []),
    ],
)
def test_only_whole_urls_are_links(text, urls):
    assert list(urls_in(text, ["http://linked.test/long"])) == urls
