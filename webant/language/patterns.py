"""The `regex` and `like` patterns."""

import re
from collections.abc import Iterator
from functools import lru_cache

from webant.errors import Unreadable, quoted
from webant.language.faults import Invalid
from webant.reasons import Reason

REGEX_SECONDS = 2.0
_MOST_REPEATS = 5000


class Regex:
    """A regular expression in which `.` crosses lines. One that runs too long raises Unreadable."""

    def __init__(self, source: str) -> None:
        import regex

        self.source = source
        if _unrolled(source) > _MOST_REPEATS:
            raise Invalid(Reason("template.too_many_repeats", most=_MOST_REPEATS))
        try:
            self._compiled = regex.compile(source, regex.DOTALL)
        # The regex library reports some malformed patterns with errors of any kind.
        except Exception as error:
            raise Invalid(Reason("template.bad_regex", error=error)) from error

    def find(self, text: str) -> Iterator[str]:
        """For each match in turn, its first group, or all of it when the pattern has no group."""
        group = 1 if self._compiled.groups else 0
        try:
            for found in self._compiled.finditer(text, timeout=REGEX_SECONDS):
                yield found[group] or ""
        except (TimeoutError, MemoryError):
            raise self._too_slow() from None

    def occurs_in(self, text: str) -> bool:
        return next(self.find(text), None) is not None

    def replace(self, text: str, replacement: str, longest: int) -> str:
        """Raises Unreadable before the result grows past `longest` characters."""
        pieces: list[str] = []
        end, size = 0, len(text)
        try:
            for found in self._compiled.finditer(text, timeout=REGEX_SECONDS):
                size += len(replacement) + replacement.count("\\") * len(found[0])
                if size > longest:
                    raise Unreadable(
                        Reason("template.replacement_too_long", source=quoted(self.source), longest=longest)
                    )
                pieces += (text[end : found.start()], found.expand(replacement))
                end = found.end()
        except (TimeoutError, MemoryError):
            raise self._too_slow() from None
        return "".join(pieces) + text[end:]

    def check_replacement(self, replacement: str) -> None:
        import regex

        if self._compiled.groups and re.search(r"(?<!\\)\$\{?1(?![\d.,])", replacement):
            raise Invalid(Reason("template.dollar_group"))
        groups = "".join(f"(?P<{name}>)" for name in self._compiled.groupindex) + "()" * self._compiled.groups
        try:
            regex.compile(groups).sub(replacement, "")
            if any(int(group) > self._compiled.groups for group in re.findall(r"\\(?:g<)?(\d\d?)", replacement)):
                raise IndexError(Reason("template.no_such_group"))
        except Exception as error:
            raise Invalid(Reason("template.bad_replacement", error=error)) from error

    def _too_slow(self) -> Unreadable:
        return Unreadable(Reason("template.slow_regex", source=quoted(self.source), seconds=REGEX_SECONDS))


def _unrolled(source: str) -> int:
    """How many steps the pattern has once {n} repeats are written out, which the regex library does."""
    sizes, last = [0], 0
    for token in re.findall(r"\\.|\[(?:\\.|[^\]\\])+\]|\{[\d\s]+(?:,[\d\s]*)?\}|.", source, re.DOTALL):
        if token == "(":
            sizes.append(0)
        elif token == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif token[0] == "{" and len(token) > 1:
            times = max(int(re.sub(r"\D", "", token.partition(",")[0])[:9] or 1), 1)
            sizes[-1] += last * (times - 1)
            last *= times
        elif not token.isspace():
            last = 1
            sizes[-1] += 1
    return sum(sizes)


class Like:
    """Literal text with `*` and `(*)`. Each piece is searched for once, left to right, so nothing backtracks.

    A wildcard takes as little as it can, except at the pattern's end, where it takes the rest.
    """

    def __init__(self, source: str) -> None:
        parts = re.split(r"(\(\*\)|\*)", source.strip())
        wildcards = parts[1::2]
        self._pieces = [re.compile(r"\s*+".join(map(re.escape, piece.split()))) for piece in parts[::2]]
        self._capture = wildcards.index("(*)") if "(*)" in wildcards else None
        if not any(piece.pattern for piece in self._pieces):
            raise Invalid(Reason("template.like_without_text"))

    def find(self, text: str) -> Iterator[str]:
        position = 0
        while position < len(text):
            spans = []
            for number, piece in enumerate(self._pieces, 1):
                if not piece.pattern and number == len(self._pieces):
                    spans.append((len(text), len(text)))
                elif found := piece.search(text, position):
                    spans.append(found.span())
                else:
                    return
                position = spans[-1][1]
            if self._capture is None:
                yield text[spans[0][0] : position]
            else:
                yield text[spans[self._capture][1] : spans[self._capture + 1][0]].strip()


compile_regex = lru_cache(maxsize=1024)(Regex)
compile_like = lru_cache(maxsize=1024)(Like)
