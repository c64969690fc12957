"""Patterns for the files of a folder."""

import re
import unicodedata
from fnmatch import translate


class Glob:
    """Without a slash it is tried on a file's name, at any depth. `**` is any folders, and | separates alternatives.

    Case does not count, nor how an accent is composed.
    """

    def __init__(self, source: str) -> None:
        self._alternatives: list[list[re.Pattern[str] | None]] = []
        for one in _folded(source).replace("\\", "/").split("|"):
            steps = one.strip().removeprefix("./").split("/") if "/" in one else ["**", one.strip()]
            self._alternatives.append([None if step == "**" else re.compile(translate(step)) for step in steps if step])

    def matches(self, path: str) -> bool:
        """`path` is relative to the folder, with slashes."""
        names = _folded(path).split("/")
        return any(len(names) in _reached(steps, names) for steps in self._alternatives)


def _reached(steps: list[re.Pattern[str] | None], names: list[str]) -> set[int]:
    """How many of the names the steps can use up."""
    used = {0}
    for step in steps:
        if step is None:
            used = set(range(min(used), len(names) + 1)) if used else used
        else:
            used = {count + 1 for count in used if count < len(names) and step.match(names[count])}
    return used


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
