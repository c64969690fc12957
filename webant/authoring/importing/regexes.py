"""JavaScript's regular expressions, as a rule writes them."""

import re

from webant.language.patterns import compile_regex

_TOKEN = re.compile(
    r"\\(?:k<\w+>|[1-9]\d?|c[A-Za-z]|u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)|\[(?:\\.|[^\]\\])*+\]?|\(\?<\w+>|\(\?"
    r"|\{\d+(?:,\d*)?\}|.",
    re.DOTALL,
)
_IN_CLASS = re.compile(r"\\(?:c[A-Za-z]|u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)|\[", re.DOTALL)
_PAIR = re.compile(r"\\u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})", re.IGNORECASE)
_SAME = {".": r"[^\n]", "{": r"\{", "[^]": r"[\s\S]", "[]": "(?!)"}
_WIDE_SPACES = r"\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_NO_SPACES = (
    r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    r"\u3001-\ufefe\uff00-\U0010ffff"
)


def whole_match(source: str, before: str = "", after: str = "") -> str:
    """A regex that gives what `source` matches as a whole, whatever groups it has. Raises Invalid.

    `before` and `after` stand around it. As in JavaScript, `.` stays on its line and \\w, \\d and \\b are ASCII.
    """
    tokens = _TOKEN.findall(_PAIR.sub(lambda pair: bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"), source))
    is_ascii = bool(re.search(r"\\[wWdDbB]", source))
    body = "".join(_with_wide_spaces(one) if is_ascii else one for one in map(_translated, tokens))
    compile_regex(f"(){body}")
    if before or any(token == "(" or token.startswith("(?<") for token in tokens):
        body = f"({body})"
    pattern = "(?a)" * is_ascii + before + body + after
    compile_regex(pattern)
    return pattern


def _with_wide_spaces(token: str) -> str:
    """Under (?a), \\s would lack the no-break and ideographic spaces that it has in JavaScript."""
    token = {r"\s": r"[\s]", r"\S": r"[^\s]"}.get(token, token)
    if not token.startswith("[") or token in (r"[\s\S]", r"[\S\s]"):
        return token
    return _IN_CLASS.sub(lambda one: {r"\s": rf"\s{_WIDE_SPACES}", r"\S": _NO_SPACES}.get(one[0], one[0]), token)


def _translated(token: str) -> str:
    if token in _SAME:
        return _SAME[token]
    if token.startswith("[") and len(token) > 1:
        return "[" + _IN_CLASS.sub(lambda found: r"\[" if found[0] == "[" else _escape(found[0]), token[1:])
    if re.fullmatch(r"\\[1-9]\d?", token):
        # The group around the whole comes first. One that took no part matches nothing, instead of failing.
        number = int(token[1:]) + 1
        return rf"(?({number})\{number})"
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    return _escape(token) if token.startswith("\\") else token


def _escape(token: str) -> str:
    """A letter that JavaScript gives no meaning stands for itself."""
    if len(token) == 3:
        return f"\\x{ord(token[2]) % 32:02x}"
    return token[1] if len(token) == 2 and token[1].isalpha() and token[1] not in "dDwWsSbBfnrtv" else token
