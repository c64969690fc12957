"""The lines around an article that may say who wrote it and when."""

from webant.extraction.article.body import is_link
from webant.extraction.article.outline import Line, Outline


def credit_lines(outline: Outline, headline: Line | None, text: list[Line]) -> list[Line]:
    """The likeliest first."""
    start = headline.index + 1 if headline else max(text[0].index - 5, 0) if text else 0
    near = outline.lines[start : start + 12]
    return [line for line in near if line.size < 200 and not (is_link(line) and line.size > 60)]
