"""A stranger's text in a list with headings, where it cannot pass for another line."""

import json
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from rich.cells import cell_len

from webant.language.faults import FaultyRule
from webant.reasons import Reason, for_terminal

_HEADING = 10
_HEADINGS = {
    code.removeprefix("heading."): code
    for code in (
        *("heading.params", "heading.hosts", "heading.starts", "heading.boundary", "heading.login"),
        *("heading.requests", "heading.browser", "heading.pace", "heading.secrets", "heading.reads"),
        *("heading.files", "heading.tables", "heading.queries", "heading.sends", "heading.content"),
        *("heading.author", "heading.licence", "heading.revision", "heading.about", "heading.edited"),
        *("heading.digest", "heading.tests", "heading.note", "heading.replaces", "heading.from"),
        *("heading.new", "heading.job", "heading.last", "heading.fault"),
    )
}


def plain(text: str) -> str:
    """In the terminal's language, on one line, with no run of blanks, and all that is invisible as an escape."""
    words = " ".join(for_terminal(text).replace("\n", "\\n").split())
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in words)


def print_plain_json(data: object) -> None:
    """Unlike `print_json`, it escapes all that is invisible, and takes a file's name that is in no Unicode."""
    text = json.dumps(data, ensure_ascii=False, indent=2, default=asdict)
    letters = (one if one.isprintable() or one == "\n" else json.dumps(one)[1:-1] for one in text)
    sys.stdout.flush()
    sys.stdout.buffer.write("".join(letters).encode() + b"\n")


def print_error(error: Exception) -> None:
    """One line for each fault: any other line break is the stranger's."""
    lines = [Reason.of(error)]
    if isinstance(error, FaultyRule):
        lines = [Reason("common.at_line", file=error.file, line=one.line, reason=one.message) for one in error.faults]
    sys.stdout.flush()
    print("\n".join(map(plain, lines)), file=sys.stderr)


def print_entries(entries: Mapping[str, Iterable[str]]) -> None:
    """A long entry is broken here and indented, since the terminal would put its rest under the headings."""
    width = max(shutil.get_terminal_size().columns - _HEADING - 5, 10) if sys.stdout.isatty() else None
    for heading, texts in entries.items():
        label = for_terminal(Reason(_HEADINGS[heading]) if heading in _HEADINGS else heading).capitalize()
        for number, text in enumerate(map(plain, texts)):
            first, *rest = _broken(text, width) if width else [text]
            print(f"  {padded('' if number else label, _HEADING)}{first}")
            for piece in rest:
                print(f"  {'':<{_HEADING}}  {piece}")


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - cell_len(text))


def _broken(text: str, width: int) -> list[str]:
    """At a blank if there is one. Any letter beyond ASCII may take two columns."""
    lines: list[str] = []
    start = 0
    while start < len(text) or not lines:
        end, room = start, width
        while end < len(text) and (room := room - (1 if text[end].isascii() else 2)) >= 0:
            end += 1
        if end < len(text) and (blank := text.rfind(" ", start + 1, end + 1)) > 0:
            end = blank + 1
        lines.append(text[start:end].rstrip())
        start = end
    return lines
