import json
from html import escape
from urllib.parse import quote_plus

from hypothesis import given
from hypothesis import strategies as st

from webant.job.secrets import Secrets

HOME = "http://a.example"


def secrets(value):
    return Secrets({"key": value}, ["key"], b"salt")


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
