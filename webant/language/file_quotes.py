"""Quotes the CSV cells, YAML scalars and SQL strings that a template has put together from values and its own text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from webant.language.file_escapes import HELD, json_value, released, spreadsheet_cell

_AT_ONCE = 65536
_LINES = re.compile(r"(?:.*\n)?", re.DOTALL)
_SQL_TOKEN = r"""'(?:[^']|'')*+'|"[^"]*+"|`[^`]*+`|--[^\n]*+|/\*.*?(?:\*/|\Z)"""
_SQL_LINES = re.compile(rf"""(?:(?:{_SQL_TOKEN}|[^'"`\n])*+\n)*+""", re.DOTALL)
_YAML_SCALAR = re.compile(r"(?![ \n]|[-:] )(?: ++(?!#|\n|\Z)|(?!:(?:\s|\Z))[^ \n])++")


def _cell(found: re.Match[str]) -> str:
    if "\0" not in found[0]:
        return found[0]
    text = spreadsheet_cell(released(found[0]).replace("\0", "\ufffd"))
    # Whatever any reader might take for a delimiter.
    return '"{}"'.format(text.replace('"', '""')) if re.search('[",;|\t\r\n]', text) else text


def _scalar(found: re.Match[str]) -> str:
    """A value that stands alone keeps its type. Each is held as its text and as YAML."""
    if "\0" not in found[0]:
        return found[0]
    if HELD.fullmatch(found[0]):
        return str(json.loads(released(found[0]))[1])
    return json_value(HELD.sub(lambda held: json.loads(released(held[0]))[0], found[0]))


def _sql_string(found: re.Match[str]) -> str:
    """MySQL reads a backslash as an escape and others do not, so backslashes are made in a way that all share."""
    if "\0" not in found[0]:
        return found[0]
    text = released(found[0])
    used = set(re.findall(r"(?=(\{\d+\}))", text))
    mark = next(mark for number in count() if (mark := f"{{{number}}}") not in used)
    return "REPLACE({}, '{}', SUBSTR('\\\\', 1, 1))".format(text.replace("\\", mark), mark)


def quoted_pieces(pieces: Iterable[str], file_type: str, literal: str) -> Iterator[str]:
    """A template's output in larger pieces, with nothing held. `literal` is the template's own text."""
    quote: Callable[[re.Match[str]], str]
    if file_type == "sql":
        whole, unit, quote = _SQL_LINES, re.compile(_SQL_TOKEN, re.DOTALL), _sql_string
    elif file_type in ("csv", "tsv"):
        delimiter = "\t" if file_type == "tsv" else max(",;\t|", key=re.sub('"[^"]*"', "", literal).count)
        whole, unit, quote = _LINES, re.compile(f"[^{delimiter}\r\n]+"), _cell
    else:
        whole, unit, quote = _LINES, _YAML_SCALAR, _scalar

    def settled(text: str) -> str:
        return unit.sub(quote, text) if "\0" in text else text

    waiting: list[str] = []
    size, enough = 0, _AT_ONCE
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= enough:
            text = "".join(waiting)
            end = whole.match(text).end()  # type: ignore[union-attr]
            if file_type not in ("sql", "csv", "tsv", "yaml") and "\0" not in text:
                end = len(text)
            yield settled(text[:end])
            waiting, size = [text[end:]], len(text) - end
            enough = 2 * size + _AT_ONCE
    yield settled("".join(waiting))
