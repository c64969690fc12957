"""What the model is told about each line of a page. After a change here, train it again: benchmarks/main_text.py."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from webant.extraction.article.forest import Columns
from webant.extraction.article.lexicon import NEUTRAL, OPENING, Lexicon
from webant.extraction.article.outline import Outline
from webant.extraction.article.reading import Reading

_TAGS = {"li": 1, "td": 2, "th": 2, "dt": 3, "dd": 3, "p": 4, "pre": 5}
_TAGS |= {"h6": 6, "h5": 6, "h4": 6, "h3": 7, "h2": 8, "h1": 9}
_LANDMARKS = {"main": 1, "article": 2, "header": 4, "aside": 8, "footer": 16, "form": 32}
# A line is seen within the smallest boxes that have this many lines.
_GROUPS = {"near": 2, "middle": 8, "far": 32}
_MIDDLE = 1000
"""Stands for 0 in a distance, which may be negative."""


def traits_of(page: Reading, lexicon: Lexicon) -> Columns:
    """For a page that has lines. Shares are in per cent or per mille."""
    lines, top = page.outline.lines, page.top
    count = len(lines)
    sizes, texts = [line.size for line in lines], [line.text for line in lines]
    firsts = dict(zip(reversed(texts), reversed(range(count)), strict=True))
    own = [0] * count
    for line in page.own.lines:
        own[line.index] = line.size
    words = [lexicon.of_text(text[:OPENING])[1] for text in texts]
    before = [0, *accumulate(sizes)]
    prose = [0, *accumulate([line.size if line.is_prose else 0 for line in lines])]
    article = [0, *accumulate(own)]
    whole, all_prose, all_own = before[-1], prose[-1] or 1, article[-1] or 1
    return {
        "size": sizes,
        "size_before": [0, *sizes[:-1]],
        "linked": [100 * line.linked // line.size for line in lines],
        "ending": [2 * line.is_prose + (line.text[-1] in ".!?。！？") for line in lines],
        "tag": [_TAGS.get(line.block.tag, 0) for line in lines],
        "words": words,
        "since_same": [place - firsts[text] for place, text in enumerate(texts)],
        "own": list(map(bool, own)),
        "role": [page.body.roles[line.box.index] for line in lines] if page.body else 0,
        "after_headline": [max(place, 0) for place in range(_MIDDLE - top, _MIDDLE - top + count)],
        "prose_after_headline": [max(_MIDDLE + (size - prose[top]) // 20, 0) for size in prose[:-1]],
        "lines_left": range(count, 0, -1),
        "place": [100 * size // whole for size in before[:-1]],
        "prose_place": [100 * size // all_prose for size in prose[:-1]],
        "article_place": [100 * size // all_own for size in article[:-1]],
        **_handed_down(page, lexicon),
        **_of_groups(page.outline, before, prose),
        **_of_likes(page.outline, whole),
        **{f"says_{kind}": kind in page.declared.kinds for kind in ("article", "thread", "product", "list")},
        "says_published": bool(page.declared.meta("article:published_time")),
        "dated": page.datelines,
        "page_size": whole // 20,
        "page_prose": 100 * all_prose // whole,
        "page_words": sum(words) // count,
        "article_size": all_own // 10,
        "article_share": 100 * all_own // whole,
        "article_of_prose": 100 * all_own // all_prose,
    }


def _handed_down(page: Reading, lexicon: Lexicon) -> Columns:
    """What the boxes around each line say of it, and how wide a box it shares with the headline and the article."""
    outline, top, article = page.outline, page.top, page.body.box.index if page.body else 0
    count = len(outline.lines)
    states = {outline.boxes[0]: (0, NEUTRAL, NEUTRAL, NEUTRAL, _MIDDLE, 100, 100)}
    for box in outline.filled[1:]:
        marks, worst, best, near, total, with_top, with_article = states[box.parent or box]
        marks |= _LANDMARKS.get(box.tag, 0)
        share = 100 * (box.stop - box.first) // count
        if box.attributes:
            marks |= box.attributes.get("role") == "main"
            # The names of a box around nearly all of the page describe its layout.
            least, mean, most = lexicon.of_names(box.names if share < 90 else "")
            if not least == most == NEUTRAL:
                worst, best = least if least < worst else worst, most if most > best else best
                near, total = (near + mean) // 2, max(total + mean - NEUTRAL, 0)
        if box.first <= top < box.stop:
            with_top = share
        if box.index <= article < box.end:
            with_article = 0 if box.index == article else share
        states[box] = marks, worst, best, near, total, with_top, with_article
    landmarks, *columns = zip(*(states[line.box] for line in outline.lines), strict=True)
    names = "worst_name", "best_name", "near_names", "all_names", "with_headline", "with_article"
    return {
        **dict(zip(names, columns, strict=True)),
        **{f"in_{tag}": [marks & bit for marks in landmarks] for tag, bit in _LANDMARKS.items()},
        "page_main": any(marks & _LANDMARKS["main"] for marks in landmarks),
    }


def _of_groups(outline: Outline, before: list[int], prose: list[int]) -> Columns:
    """The size and make-up of the boxes around each line."""
    links = [0, *accumulate([line.linked for line in outline.lines])]
    _, middle, far = _GROUPS.values()
    groups: dict[object, tuple[int, ...]] = {}
    for box in outline.filled:
        first, stop, outer = box.first, box.stop, groups.get(box.parent)
        if outer and stop - first in (1, outer[0]):
            groups[box] = outer
            continue
        size = before[stop] - before[first]
        shares = 100 * (links[stop] - links[first]) // size, 100 * (prose[stop] - prose[first]) // size
        own = (stop - first, 1000 * size // before[-1], *shares)
        times = 3 if stop - first >= far or not outer else 2 if stop - first >= middle else 1
        groups[box] = own * times + (outer or ())[len(own) * times :]
    names = (f"{group}_{measure}" for group in _GROUPS for measure in ("lines", "share", "linked", "prose"))
    return dict(zip(names, zip(*(groups[line.block] for line in outline.lines), strict=True), strict=True))


def _of_likes(outline: Outline, whole: int) -> Columns:
    """About all the lines that are set in the same way as each line."""
    styles = outline.styles
    keys = [(styles[line.block.index], line.block.tag) for line in outline.lines]
    times = Counter([line.text for line in outline.lines])
    number = Counter(keys)
    sizes, repeats = dict.fromkeys(number, 0), dict.fromkeys(number, 0)
    for key, line in zip(keys, outline.lines, strict=True):
        sizes[key] += line.size
        repeats[key] += times[line.text] > 1
    rows = {key: (n, sizes[key] // n, 1000 * sizes[key] // whole, 100 * repeats[key] // n) for key, n in number.items()}
    columns: zip[Sequence[int]] = zip(*map(rows.__getitem__, keys), strict=True)
    return dict(zip(("likes", "likes_size", "likes_share", "likes_repeated"), columns, strict=True))
