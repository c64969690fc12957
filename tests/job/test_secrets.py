import gzip
import io
import json
import random
import tracemalloc
import zipfile
import zlib
from html import escape
from urllib.parse import quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webant.job.files import redaction
from webant.job.files.body import Body
from webant.job.policy.secrets import Seal, Secrets

HOME = "http://a.example"


def secrets(value):
    return Secrets({"key": value}, ["key"], b"salt")


@settings(max_examples=60)
@given(st.text(min_size=4).map(lambda text: f"K3y-{text}"))
def test_a_secret_is_sealed_and_redacted_in_each_spelling(value):
    known = secrets(value)
    for spelling in (value, quote_plus(value), escape(value), json.dumps(value)[1:-1]):
        assert known.seal(f"<{spelling}>".encode(), HOME).decode() == f"<{known.stand_ins(HOME)['key']}>"
        assert known.redact(f"<{spelling}>") == "<[secret]>"


def test_a_stand_in_works_only_at_its_own_origin():
    known = secrets("K3y-value")
    stand_in = known.stand_ins(HOME)["key"]
    origins = [HOME, "https://a.example", "http://a.example:81", "http://b.example"]
    assert [known.fill(stand_in, origin) for origin in origins] == ["K3y-value"] * 2 + [stand_in] * 2
    secure = known.stand_ins("https://a.example")["key"]
    assert known.fill(secure, HOME) == secure


def test_a_secret_that_is_a_plain_word_leaves_the_page_readable():
    known = secrets("password")
    known.learn({"user": "1234"}, are_tokens=True)
    sealed = known.seal(b'<input type="password"><a href="?id=1234&pw=password">', HOME).decode()
    assert sealed == f'<input type="password"><a href="?id=1234&pw={known.stand_ins(HOME)["key"]}">'


def test_mixed_escapes_and_single_cookies_are_sealed():
    assert b"gh" not in secrets("ab+c/d=ef!gh~1").seal(b"ab%2Bc%2fd%3Def!gh~1 ab%252Bc%252Fd%253Def%2521gh~1", HOME)
    known = secrets("SID=abcdef0123456789; lang=en")
    sealed = known.seal(b"?SID=abcdef0123456789&l=en", HOME).decode()
    assert ("abcdef0" in sealed, known.fill(sealed, HOME)) == (False, "?SID=abcdef0123456789&l=en")


SECRETS = st.sampled_from(["sk9Live4Token7", "Sunshinerain", "p@ss w/örd&'+1", "密码很长😀很长很长"])
ENCODINGS = st.sampled_from(["utf-8", "gb18030", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
AROUND = st.text("<> \n茶é", max_size=3)
ESCAPES = [
    str,
    escape,
    quote_plus,
    lambda letter: quote_plus(quote_plus(letter, encoding="gb18030")),
    lambda letter: "".join(f"%{byte:02X}" for byte in letter.encode()),
    lambda letter: f"&#{ord(letter):03};",
    lambda letter: f"&amp;#X{ord(letter):X};",
    lambda letter: {"ö": "&ouml;", "@": "&commat;", "/": "\\/", "&": "\\u0026amp;"}.get(letter, letter),
    lambda letter: "\\u" + letter.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"),
    lambda letter: json.dumps(json.dumps(letter)[1:-1])[1:-1],
]


@st.composite
def texts(draw):
    """A secret, a text that has it with its letters escaped in any ways, and that text as it should be sealed."""
    value = draw(SECRETS)
    text = sealed = draw(AROUND)
    for _ in range(draw(st.integers(1, 3))):
        after = draw(AROUND) * draw(st.sampled_from([1, 700]))
        text += "".join(draw(st.sampled_from(ESCAPES))(letter) for letter in value) + after
        sealed += secrets(value).stand_ins(HOME)["key"] + after
    return value, text, sealed


@given(texts(), ENCODINGS)
def test_a_secret_is_sealed_in_any_mix_of_escapes_and_any_encoding(case, encoding):
    value, text, sealed = case
    assert secrets(value).seal(text.encode(encoding), HOME) == sealed.encode(encoding)


@given(texts(), ENCODINGS, st.integers(200, 9000))
def test_data_that_comes_in_pieces_is_sealed_as_the_whole_is(case, encoding, size):
    value, text, sealed = case
    known, data, done, held = secrets(value), (text * 5).encode(encoding), b"", b""
    for start in range(0, len(data), size):
        held += data[start : start + size]
        piece, used = known.seal_start(held, HOME)
        done, held = done + piece, held[used:]
    assert done + known.seal(held, HOME) == (sealed * 5).encode(encoding)


@pytest.mark.parametrize(("value", "is_sealed"), [("Sunshinerai", False), ("Sunshinerain", True)])
def test_a_word_is_sealed_anywhere_from_twelve_letters_up(value, is_sealed):
    assert (value.encode() not in secrets(value).seal(f"<p>{value}</p>".encode(), HOME)) == is_sealed


@pytest.mark.parametrize("value", ["sk9Live4Token7", "password"])
def test_a_large_file_is_sealed_in_flat_memory(tmp_path, monkeypatch, value):
    monkeypatch.setattr(redaction, "_AT_ONCE", 50_021)
    known, body = secrets(value), Body(tmp_path / "export")
    line = "/api?key={}&" + "-" * 200 + "\n"
    body.path.write_text(line.format(value) * 20_000)
    body.seal = Seal(known, HOME)
    redaction.sealed_file(body, tmp_path)
    tracemalloc.start()
    copy = redaction.sealed_file(body, tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert copy.path.read_text() == line.format(known.stand_ins(HOME)["key"]) * 20_000
    assert peak < body.size / 4


def zipped(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first.xml", random.Random(1).randbytes(1_100_000))
        archive.writestr("sheet.xml", data)
    return file.getvalue()


def in_a_pdf(data):
    return b"%PDF-1.4\n1 0 obj<</Filter/FlateDecode>>stream\r\n" + zlib.compress(data) + b"\nendstream"


@pytest.mark.parametrize("packed", [gzip.compress, zipped, in_a_pdf])
def test_a_packed_file_is_searched_inside(tmp_path, packed):
    body = Body(tmp_path / "export")
    body.seal = Seal(secrets("sk9Live4Token7"), HOME)
    body.path.write_bytes(packed(b"row\n" * 600_000 + b"sk9Live4Token8"))
    assert redaction.sealed_file(body, tmp_path) is body
    body.path.write_bytes(packed(b"row\n" * 600_000 + b"sk9Live4Token7"))
    with pytest.raises(redaction.HoldsSecret):
        redaction.sealed_file(body, tmp_path)
