"""A page read as an article, whether or not it is one."""

from dataclasses import dataclass
from functools import cached_property

from webant.extraction.article.body import Body
from webant.extraction.article.declared import Declared
from webant.extraction.article.outline import Line, Outline
from webant.extraction.article.own_parts import Own
from webant.extraction.article.published import is_dateline


@dataclass(frozen=True)
class Reading:
    outline: Outline
    declared: Declared
    headline: Line | None
    body: Body | None
    own: Own

    @property
    def top(self) -> int:
        """The line at which it begins."""
        return self.headline.index if self.headline else self.own.lines[0].index if self.own.lines else 0

    @cached_property
    def datelines(self) -> int:
        """How many there are around its beginning."""
        return sum(map(is_dateline, self.outline.lines[max(self.top - 3, 0) : self.top + 8]))
