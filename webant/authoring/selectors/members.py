"""Which of some like elements are a list's rows, and which others belong with them."""

import re
from collections import Counter, defaultdict
from itertools import islice

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.paths import titles_row
from webant.authoring.selectors.picks import spread
from webant.authoring.selectors.regions import advert_class, total_label
from webant.authoring.selectors.steps import ancestors, children, classes_of, lasting, parents_of, tag_step
from webant.extraction.cells import grid_of
from webant.extraction.documents import Document

_SAMPLE = 24
_MOST_COLUMNS = 4
_UPWARDS = re.compile(r"\.\./?|\[?(?:to )?parent directory\]?/?|上级目录|返回上级", re.IGNORECASE)


def is_under_headers(row: LexborNode, document: Document) -> bool:
    grid = grid_of(row, document.trees) if row.tag == "tr" else None
    return grid is not None and any(len(grid.cells[number]) > 1 for number in grid.headings)


def records_among(rows: list[LexborNode], sizes: dict[int, int], document: Document) -> list[LexborNode]:
    """Without spacers, adverts, headers, totals and a listing's way up. Labels beside their values are no list."""
    rows = [row for row in rows if sizes[row.mem_id] or (row.tag != "tr" and row.css_first("img"))]
    unpaid = [row for row in rows if not advert_class(row)]
    rows = unpaid if 2 * len(unpaid) > len(rows) else rows
    if rows and rows[0].tag == "tr":
        widths = Counter(len(children(row)) for row in spread(rows, 100))
        least = min(2, widths.most_common(1)[0][0])
        titles = set()
        for table_row in {row.parent.mem_id: row for row in reversed(rows) if row.parent}.values():
            if grid := grid_of(table_row, document.trees):
                plain = titles_row(grid)
                numbers = grid.headings | (set() if plain is None else grid.repeats_of(plain))
                titles |= {grid.rows[number].mem_id for number in numbers}
                if not numbers and all(map(_is_labelled, grid.cells[:20])) and len(grid.rows) < 40:
                    titles |= set(grid.row_numbers)
        rows = [row for row in rows if row.mem_id not in titles and len(children(row)) >= least]
        rows = [row for row in rows if not total_label(row)]
        linked = [row for row in rows if row.css_first("a[href]") or _filled_cells(row, sizes) > 1]
        is_divided = len(linked) > 0.7 * len(rows) and all(row.css_first("a[href]") for row in spread(linked, 9))
        rows = linked if is_divided else rows
    if rows and rows[0].tag == "a" and rows[0].parent is not None and rows[0].parent.tag == "pre":
        rows = [row for row in rows if not (row.attrs.get("href") or "").startswith("?")]
    if rows and (link := rows[0].css_first("a")) and _UPWARDS.fullmatch(link.text().strip()):
        return rows[1:]
    return rows


def _filled_cells(row: LexborNode, sizes: dict[int, int]) -> int:
    return sum(bool(sizes.get(cell.mem_id)) for cell in children(row))


def _is_labelled(cells: list[LexborNode]) -> bool:
    if len(cells) not in (2, 4):
        return len(cells) < 2
    return (cells[0].tag == "th" or cells[0].text().strip().endswith((":", "："))) and not cells[0].css_first("a")


def without_menus(rows: list[LexborNode], sizes: dict[int, int]) -> list[LexborNode]:
    """A menu in the next column may be built like the list, but its items are links and nothing more."""
    boxes: defaultdict[int, list[LexborNode]] = defaultdict(list)
    for row in rows:
        boxes[row.parent.mem_id if row.parent else 0].append(row)
    if not 1 < len(boxes) <= _MOST_COLUMNS or any(len(own) < 3 for own in boxes.values()):
        return rows

    def is_bare(row: LexborNode) -> bool:
        link = row.css_first("a[href]")
        return link is not None and sizes.get(link.mem_id) == sizes[row.mem_id]

    def says_more(row: LexborNode) -> bool:
        return not is_bare(row) and row.css_first("ul, ol") is None

    menus = {box for box, own in boxes.items() if all(map(is_bare, spread(own, _SAMPLE)))}
    rest = [row for box, own in boxes.items() if box not in menus for row in own]
    return rest if menus and rest and all(map(says_more, spread(rest, _SAMPLE))) else rows


def unwrapped(rows: list[LexborNode]) -> list[LexborNode]:
    """A grid's nameless cells give way to the named cards that fill them."""
    if any(row.tag != "div" or lasting(row) or row.text(deep=False).strip() for row in rows):
        return rows
    inner = [children(row) for row in rows]
    if any(len(own) != 1 for own in inner):
        return rows
    names = set.intersection(*(set(lasting(card)) for (card,) in inner))
    return [card for (card,) in inner] if names else rows


def with_later_sections(rows: list[LexborNode]) -> list[LexborNode]:
    """A list may go on under a subheading, in a box of the same class one section deeper."""
    if not rows or rows[0].tag not in ("li", "dt", "tr"):
        return rows
    path = tag_step(rows[0]).css
    for box in islice(ancestors(rows[0]), 2):
        names = lasting(box)
        if names and box.parent is not None:
            css, ids = f"{''.join(names)} > {path}", {row.mem_id for row in rows}
            later = {one.mem_id for part in children(box.parent) if _is_section(part) for one in part.css(css)}
            every = [one for one in box.parent.css(css) if one.mem_id in ids or one.mem_id in later] if later else []
            return every if ids < {one.mem_id for one in every} else rows
        path = f"{tag_step(box).css} > {path}"
    return rows


def _is_section(node: LexborNode) -> bool:
    return node.tag == "section" or "section" in classes_of(node)


def with_nested(rows: list[LexborNode]) -> list[LexborNode]:
    """A table of contents has entries within entries, and all are rows."""
    tag = rows[0].tag if rows else None
    if tag not in ("li", "dt"):
        return rows
    parents = parents_of(rows)
    every = list({one.mem_id: one for parent in parents for one in parent.css(tag)}.values())
    if len(every) == len(rows):
        return rows
    ids = {row.mem_id for row in rows}
    inner = [one for one in every if one.mem_id not in ids]
    if any(one.parent and one.parent.mem_id == parents[0].mem_id for one in inner):
        return rows
    outer, deeper = (Counter(map(_opening, spread(some, _SAMPLE))).most_common(1)[0][0] for some in (rows, inner))
    return every if outer == deeper and outer.endswith(" a") else rows


def _opening(row: LexborNode) -> str:
    """The tags from the row down to its first link, unless the row has much else beside that and its own list."""
    tags = [one.tag or "" for one in islice(row.traverse(), 5)]
    others = [one for one in children(row) if one.tag not in ("ul", "ol", "a", "img")]
    return " ".join(tags[: tags.index("a") + 1]) if "a" in tags and len(others) < 2 else ""
