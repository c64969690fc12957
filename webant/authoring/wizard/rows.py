"""Guesses the rows from a click, and corrects the guess. The fields stay on the values that they had."""

from itertools import islice

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.lists import rows_around
from webant.authoring.selectors.paths import inside
from webant.authoring.selectors.rows import RowPick, select_rows
from webant.authoring.selectors.steps import ancestors, children, parents_of, steps_of, tag_step
from webant.authoring.suggesting.single import main_list
from webant.authoring.wizard.columns import moved
from webant.authoring.wizard.overlay import Overlay
from webant.authoring.wizard.sketch import Column
from webant.errors import Mistake
from webant.reasons import Reason


def guess_rows(overlay: Overlay, node: LexborNode, *, insists: bool = False) -> None:
    """Where there are none yet. A record that has been begun stays one, unless the caller `insists` on a list."""
    sketch = overlay.sketch
    if sketch.rows or (sketch.is_single and not insists):
        return
    main = main_list(overlay.first)
    found = [main] if main and main.number_of(node) is not None else []
    if insists or not sketch.columns:
        around = rows_around(node, overlay.first)
        found += (one for one in around if insists or not one.is_prose)
    if pick := next((pick for one in found if (pick := one.pick(overlay.first))), None):
        set_rows(overlay, pick)


def set_rows(overlay: Overlay, pick: RowPick | None) -> None:
    """A field whose value lies outside the new rows is read once for the page."""
    sketch = overlay.sketch
    link = [Column("", sketch.link, "row")] if sketch.link else []
    columns = [*(one for one in sketch.columns if one.place != "detail"), *link]
    # Fields that were chosen in different rows must not make one record of several.
    own = [one for one in columns if one.place == "row"]
    for column in own:
        column.example = own[0].example
    nodes = [[node for _, _, node in overlay.examples(one)] for one in columns]
    sketch.rows, sketch.is_single = pick, pick is None
    in_rows = {part.mem_id for row in overlay.rows for part in row.parts}
    for column, examples in zip(columns, nodes, strict=True):
        within = (one for one in examples if any(near.mem_id in in_rows for near in (one, *ancestors(one))))
        node = next(within, examples[0] if examples else None)
        number = None if node is None else overlay.row_of(node)
        if node is None:
            column.place = column.place if pick else "page"
        elif number is not None or column.place == "row":
            column.place, column.example = "page" if number is None else "row", number or 0
            scope = overlay.scopes(column.place)[column.example]
            column.pick = moved(column.pick, overlay.selector([node], scope, column.place), scope)
    sketch.link = next((one.pick for one in link if one.place == "row"), None)
    if any(one.name == sketch.key and one.place == "page" for one in sketch.columns):
        sketch.key = None
    sketch.settle()


def wider(overlay: Overlay) -> None:
    rows = _elements(overlay)
    parents = [one for one in parents_of(rows) if one.tag not in ("body", "html")]
    if len(parents) > 1:
        _choose(overlay, parents)
        return
    # Rows that share their parent can still take in what stands between them.
    assert overlay.sketch.rows is not None
    flat = RowPick(overlay.sketch.rows.css, overlay.sketch.rows.css)
    runs = flat.scopes(overlay.first, rows[:-1][:5])
    if overlay.sketch.rows.until or not any(part.text().strip() for run in runs for part in run.parts[1:]):
        raise Mistake(Reason("wizard.no_wider"))
    set_rows(overlay, flat)


def narrower(overlay: Overlay) -> None:
    """Towards the value of the first field."""
    rows, pick = _elements(overlay), overlay.sketch.rows
    assert pick is not None
    if pick.until:
        set_rows(overlay, RowPick(pick.css))
        return
    found = (one for column in overlay.sketch.columns if column.place == "row" for one in overlay.examples(column))
    example = next(found, None)
    line = inside(example[2], example[1]) if example else []
    if len(line) < 2:
        raise Mistake(Reason("wizard.no_narrower"))
    like = next((css for _, css in steps_of(line[-2]) if css[0] == "."), tag_step(line[-2]).css)
    inner = (one for row in rows for one in children(row))
    _choose(overlay, [one for one in inner if any(first.mem_id == one.mem_id for first in one.css(like)[:1])])


def toggle_row(overlay: Overlay, node: LexborNode) -> None:
    """Leave out the row that holds the node, take in a row that was missed, or else go over to the node's own list."""
    rows, number = _elements(overlay) if overlay.rows else [], overlay.row_of(node)
    if number is not None and len(rows) > 1:
        wanted = rows[:number] + rows[number + 1 :]
    elif rows and (missed := _like(rows, node)):
        wanted = [*rows, missed]
    elif pick := next((pick for one in rows_around(node, overlay.first) if (pick := one.pick(overlay.first))), None):
        set_rows(overlay, pick)
        return
    else:
        raise Mistake(Reason("wizard.no_list"))
    assert overlay.sketch.rows is not None
    found = select_rows(wanted, overlay.first)
    if number is None:
        found += (f"{overlay.sketch.rows.css}, {css}" for css in select_rows(wanted[-1:], overlay.first))
    else:
        inner = (one for one in islice(rows[number].traverse(), 1, 50) if one.is_element_node)
        found += (f"{overlay.sketch.rows.css}:not(:has({steps_of(one)[0].css}))" for one in inner)
    for css in found:
        if {one.mem_id for one in RowPick(css).nodes(overlay.first)} == {one.mem_id for one in wanted}:
            set_rows(overlay, RowPick(css, overlay.sketch.rows.until))
            return
    raise Mistake(Reason("wizard.no_selector"))


def _like(rows: list[LexborNode], node: LexborNode) -> LexborNode | None:
    """The element around the node that is most like a row."""
    holders = {one.mem_id for row in rows for one in ancestors(row)}
    depth = len(list(ancestors(rows[0])))
    found = [one for one in (node, *ancestors(node)) if one.tag == rows[0].tag and one.mem_id not in holders]
    return min(found, key=lambda one: abs(len(list(ancestors(one))) - depth), default=None)


def _elements(overlay: Overlay) -> list[LexborNode]:
    if not overlay.rows:
        raise Mistake(Reason("wizard.no_list"))
    return [row.parts[0] for row in overlay.rows]


def _choose(overlay: Overlay, rows: list[LexborNode]) -> None:
    if not rows or not (found := select_rows(rows, overlay.first)):
        raise Mistake(Reason("wizard.no_selector"))
    set_rows(overlay, RowPick(found[0]))
