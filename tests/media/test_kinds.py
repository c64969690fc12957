import io
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.samples import mp3, pdf, png, sound
from webant.media.kinds import extension_of, is_image, kind_of

JPEG = b"\xff\xd8\xff\xe0\0\x10JFIF\0"
AAC = b"\xff\xf1\x50\x80\x02\x1f\xfc".ljust(16, b"\0") * 300


def zipped(name, data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, data)
    return file.getvalue()


def svg(inside="", before=""):
    return f'{before}<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink">{inside}</svg>'.encode()


@pytest.fixture
def extension(tmp_path):
    def of(data, name=""):
        (tmp_path / "file").write_bytes(data)
        return extension_of(tmp_path / "file", name)

    return of


KINDS = {
    "pdf": [pdf(), b"\xef\xbb\xbf\r\n" + pdf(), b"<br /><b>Notice</b>: x\n" * 60 + pdf()],
    "mp3": [mp3(title="a"), mp3(title="a" * 9000), sound(1), sound(1, 320), bytes(900) + sound(1), sound(1, 128)[100:]],
    None: [
        b"",
        b"ID3 tags explained",
        b"<!doctype html><pre>" + pdf(),
        b"A PDF starts with %PDF-1.4 and so on",
        zipped("a.pdf", pdf()),
        zipped("a.mp3", sound(2)),
        ("\ufeff" + "text " * 900).encode("utf-16-le"),
        JPEG + sound(2),
        AAC,
        mp3(title="a", seconds=0) + AAC,
        b"RIFF\0\0\0\0AVI LIST" + sound(2),
        b"\xff" * 5000,
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds(kind):
    assert [kind_of(data[:4096]) for data in KINDS[kind]] == [kind] * len(KINDS[kind])


def test_noise_is_of_no_kind():
    noise = random.Random(1)
    assert {kind_of(noise.randbytes(4096)) for _ in range(3000)} == {None}


@pytest.mark.parametrize(
    ("data", "name", "expected"),
    [
        (png(), "a.php", ".png"),
        (JPEG, "a.png", ".jpg"),
        (pdf(), "a.html", ".pdf"),
        (mp3(), "", ".mp3"),
        (zipped("a", "b"), "A.DOCX", ".docx"),
        (zipped("a", "b"), "a.jar", ".zip"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a.xls", ".xls"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a.msi", ".bin"),
        (b"BMW,Audi\n1,2\n", "a.csv", ".csv"),
        ("名,价".encode("utf-16"), "a.csv", ".csv"),
        (b"<?php echo 1;", "a.php", ".txt"),
        (b"<html>Not found</html>", "a.jpg", ".txt"),
        (b"MZ\x90\0\3\0", "a.exe", ".bin"),
        (b"{\\rtf1 a}", "a.doc", ".rtf"),
        (b"", "a.png", ".bin"),
    ],
    ids=range(15),
)
def test_extensions(extension, data, name, expected):
    assert extension(data, name) == expected
    assert is_image(expected) == (expected in (".png", ".jpg"))


def test_a_plain_drawing_is_svg(extension):
    doctype = '<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd">'
    inside = '<style>a{fill:url("#g")}</style><use x:href="#a"/><image href="data:image/png;base64,AA"/>'
    assert extension(svg(inside, doctype)) == ".svg"


@pytest.mark.parametrize(
    "data",
    [
        svg("<script>1</script>"),
        svg('<g onLoad="1"/>'),
        svg("<foreignObject/>"),
        svg('<p xmlns="http://www.w3.org/1999/xhtml"/>'),
        svg('<a x:href="javascript:1"/>'),
        svg('<use href="data:image/svg+xml,a"/>'),
        svg('<image href="other.png"/>'),
        svg('<a><set attributeName="x:href" to="other"/></a>'),
        svg('<g style="fill:URL(other)"/>'),
        svg("<style>@im<!-- -->port 'a';</style>"),
        svg(r"<style>a{fill:\75rl(other)}</style>"),
        svg(before='<?xml-stylesheet href="a.xsl"?>'),
        svg(before='<!DOCTYPE svg [<!ATTLIST svg onload CDATA "1">]>'),
        svg("<g>"),
    ],
)
def test_an_svg_that_could_act_is_text(extension, data):
    assert extension(data, "a.svg") == ".txt"


def test_no_name_gives_a_dangerous_extension(extension):
    dangerous = [".php", ".html", ".js", ".xml", ".exe", ".svg", ".jsp", ".swf"]

    @settings(derandomize=True, max_examples=200, deadline=None)
    @given(st.sampled_from([b"", b"PK\3\4", b"MZ", b"CWS", b"<", b"ID3"]), st.binary(), st.sampled_from(dangerous))
    def check(start, rest, named):
        assert extension(start + rest, f"a{named}") not in dangerous

    check()
