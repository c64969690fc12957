"""The JSON of a sitemap as people save and paste it. No message quotes the text, which may hold a password."""

import json
import re
from contextlib import suppress

from webant.authoring.importing.notes import Notes
from webant.errors import Mistake, Unreadable
from webant.language.faults import Fault
from webant.language.markup import decode
from webant.reasons import Reason
from webant.values.codec import Value
from webant.values.types import read_json

LARGEST_SITEMAP = 1_000_000
EXPORT = Reason("import.export_it")
_CURLY = re.compile(r"(?<=[{\[,:])(\s*+)[“”]|[“”](?=\s*+[:,}\]])")
_CURLY_SINGLE = re.compile(r"(?<=[=(])[‘’]|[‘’](?=[\])])")
_STRING_OR_SPACE = re.compile(r'("(?:\\.|[^"\\])*+"?)|[\xa0\u3000\u200b\ufeff]', re.DOTALL)


def read_pasted(data: bytes, notes: Notes) -> Value:
    """Also from a JSON string that holds it, and from between the lines of a post. Raises Mistake."""
    if len(data) > LARGEST_SITEMAP:
        raise Mistake(Reason("import.too_large", largest_sitemap=LARGEST_SITEMAP))
    faults: list[Fault] = []
    text = decode(data, faults).rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if faults:
        raise Mistake(Reason("input.in_line", line=faults[0].line, message=faults[0].message))
    if not text.strip():
        raise Mistake(Reason("import.empty", export=EXPORT))
    if re.search("<(urlset|sitemapindex)", text[:1000]):
        raise Mistake(Reason("import.xml_sitemap"))
    value = _parse(text, notes)
    return _parse(value, notes) if isinstance(value, str) else value


def _parse(text: str, notes: Notes) -> Value:
    try:
        return read_json(text)
    except Unreadable:
        start = text.find("{")
    if start < 0:
        raise Mistake(Reason("import.no_object", export=EXPORT))
    # Blanks stand for the text before it, so that a message still has the file's line and column.
    text = re.sub(".", " ", text[:start]) + text[start : text.rfind("}") + 1 or None]
    plain = _CURLY_SINGLE.sub("'", _CURLY.sub(r'\1"', text))
    with suppress(Unreadable):
        return read_json(_unformatted(text))
    try:
        value = read_json(_unformatted(plain))
    except Unreadable as error:
        cause = error.__cause__
        raise Mistake(_explain(cause) if isinstance(cause, json.JSONDecodeError) else Reason.of(error)) from None
    notes.add(None, Reason("import.curly_quotes"))
    return value


def _unformatted(text: str) -> str:
    """Without the special spaces of a web page between its values, and Markdown's escapes inside them."""
    text = _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text)
    return re.sub(r"(\\\\)|\\(?=[_*\[\]])", r"\1", text)


def _explain(error: json.JSONDecodeError) -> Reason:
    rest = error.doc[error.pos :]
    if not rest.strip() or error.msg.startswith("Unterminated"):
        cause = Reason("import.cut_short")
    elif error.msg.startswith("Invalid \\"):
        cause = Reason("import.lone_backslash")
    elif rest[0] in "“”‘’＂'" or rest.startswith("&quot;"):
        cause = Reason("import.wrong_quote")
    elif rest[0] in "，：":
        cause = Reason("import.full_width", rest=rest[0])
    elif error.msg.startswith("Expecting ','"):
        cause = Reason("import.comma_missing")
    else:
        cause = Reason("import.not_json", msg=error.msg.lower(), export=EXPORT)
    return Reason("import.in_column", lineno=error.lineno, colno=error.colno, cause=cause)
