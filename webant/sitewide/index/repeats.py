"""Finds the lines that a site repeats on its pages, such as a menu that its markup does not call one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

SAMPLE = 200
"""As many pages of a site as it takes to tell."""
_SHARE, _FEWEST = 0.7, 3
_BLOCK = 3
_PROSE, _FEWEST_FOR_PROSE = 200, 20


class Repeats:
    """A line's second occurrence on a page counts apart from its first, so a list that is also in the menu stays."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        counts: Counter[tuple[str, int]] = Counter()
        pages = 0
        for text in texts:
            counts.update(_numbered(text.split("\n")))
            pages += 1
        self._repeated = {
            (line, number)
            for (line, number), count in counts.items()
            # A few pages that share paragraphs may be versions of one article.
            if count >= max(_SHARE * pages, _FEWEST if len(line) < _PROSE else _FEWEST_FOR_PROSE)
        }
        self._lines = {line for line, _ in self._repeated}

    def __contains__(self, line: str) -> bool:
        return line in self._lines

    def removed_from(self, text: str) -> str:
        """Between lines of the page's own only whole blocks go, so that a label such as "Price" stays.

        A page that has nothing else keeps all of it.
        """
        if not self._repeated:
            return text
        marked = groupby(_numbered(text.split("\n")), self._repeated.__contains__)
        runs = [(is_repeated, [line for line, _ in run]) for is_repeated, run in marked]
        kept = (
            line
            for place, (is_repeated, run) in enumerate(runs)
            if not is_repeated or (0 < place < len(runs) - 1 and len(run) < _BLOCK)
            for line in run
        )
        return "\n".join(kept) or text


def _numbered(lines: Sequence[str]) -> Iterator[tuple[str, int]]:
    seen: dict[str, int] = {}
    for line in lines:
        seen[line] = number = seen.get(line, 0) + 1
        yield line, number
