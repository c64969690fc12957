"""Makes a link that was clicked the way to the next page, to a row's own page, or to other lists."""

from dataclasses import replace

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.links import detail_link, next_selector
from webant.authoring.selectors.paths import matches, paths_to
from webant.authoring.selectors.picks import Pick, Scope, read
from webant.authoring.selectors.steps import ancestors
from webant.authoring.wizard.overlay import Board
from webant.authoring.wizard.rows import guess_rows
from webant.errors import Mistake
from webant.extraction.links import link_of
from webant.reasons import Reason


def link_at(node: LexborNode, board: Board) -> tuple[LexborNode, str]:
    """The link that the node is in, or its only one, and where that leads. Raises Mistake."""
    inner = node.css("a")
    for one in (node, *ancestors(node), *(inner if len(inner) == 1 else ())):
        is_link = one.tag == "a" or not {"onclick", "data-href"}.isdisjoint(one.attributes)
        if is_link and (href := link_of(one)) and (url := board.pages.address(href)):
            return one, url
    raise Mistake(
        Reason(
            "wizard.leads_nowhere"
            if inner or any(one.tag in ("a", "button") for one in ancestors(node))
            else "wizard.no_link"
        )
    )


def set_next(board: Board, node: LexborNode) -> str:
    """The address of the next page."""
    link, url = link_at(node, board)
    css = next_selector(link, board.first) or board.selector([link], Scope.of(board.first), "page").css
    board.sketch.next = Pick(css=css)
    return url


def set_link(board: Board, node: LexborNode) -> str:
    """Each record also gets the address, as its key if that tells the rows apart. Gives that of the clicked row."""
    sketch = board.sketch
    link, url = link_at(node, board)
    guess_rows(board, link, insists=True)
    if (number := board.row_of(link)) is None:
        raise Mistake(Reason("wizard.outside_rows"))
    row, usual = board.rows[number], detail_link(board.sample("row"))
    is_usual = usual is not None and board.pages.address(read(usual, row) or "") == url
    pick = usual if usual and is_usual else replace(board.selector([link], row, "row"), type="url")
    sketch.link, given = pick, [read(pick, one) for one in board.rows]
    sketch.renders_details |= "#" in url
    same = (one for one in sketch.columns if one.place == "row" and read(one.pick, row) == given[number])
    column = next(same, None) or sketch.add("url", pick, "row", number)
    sketch.key = sketch.key or (column.name if len(set(given) - {None}) == len(given) else None)
    return url


def set_lists(board: Board, node: LexborNode) -> None:
    """The links that look like this one: those of the cheapest selector that takes several and none of the rows'."""
    link, _ = link_at(node, board)
    page = Scope.of(board.first)
    in_rows = {one.mem_id for row in board.rows for part in row.parts if part.is_element_node for one in part.css("a")}
    if link.mem_id in in_rows:
        in_rows = set()
    for _, css in sorted(paths_to(link, page, placed=False))[:60]:
        found = {one.mem_id for one in matches(Pick(css=css), page)}
        if set(css) & set(".#[ ") and len(found) > 1 and link.mem_id in found and found.isdisjoint(in_rows):
            board.sketch.lists = css
            return
    board.sketch.lists = board.selector([link], page, "page").css
