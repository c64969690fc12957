"""The `cell` selector: the cell under or beside a header."""

from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from webant.errors import Unreadable
from webant.extraction.nodes import Trees
from webant.extraction.text import visible_text

_MOST_SLOTS = 2_000_000
_CELLS = ("td", "th")


def label(text: str) -> str:
    """Headers are compared without case, white space or a closing colon."""
    return "".join(text.split()).rstrip(":：").casefold()


class Grid:
    """A table with its spans laid out: `slots[row][column]` is the cell that covers that place."""

    def __init__(self, table: LexborNode, trees: Trees) -> None:
        self._table, self._trees = table, trees
        self.rows: list[LexborNode] = []
        self.slots: list[dict[int, LexborNode]] = []
        self.places: dict[int, tuple[range, range]] = {}
        """The rows and columns that each cell covers, by `mem_id`."""
        self._room = _MOST_SLOTS
        for group in _children(table, ("thead", "tbody", "tfoot")):
            self._lay_out(list(_children(group, ("tr",))))
        self.row_numbers = {row.mem_id: number for number, row in enumerate(self.rows)}
        self._heads: dict[int, bool] = {}

    def _lay_out(self, group: list[LexborNode]) -> None:
        first, end = len(self.rows), len(self.rows) + len(group)
        self.rows += group
        self.slots += [{} for _ in group]
        for number, row in enumerate(group, first):
            column = 0
            for cell in _children(row, _CELLS):
                while column in self.slots[number]:
                    column += 1
                rows = range(number, min(end, number + (_span(cell, "rowspan") or end)))
                columns = range(column, column + min(_span(cell, "colspan") or 1, 1000))
                self._room -= len(rows) * len(columns)
                if self._room < 0:
                    raise Unreadable(f"the table has over {_MOST_SLOTS:,} places")
                self.places[cell.mem_id] = (rows, columns)
                for covered in rows:
                    self.slots[covered].update(dict.fromkeys(columns, cell))

    def is_heading(self, number: int) -> bool:
        """Whether this row names columns: it is in thead, or all its cells with text are th."""
        if number not in self._heads:
            row = self.rows[number]
            cells = list(_children(row, _CELLS))
            headers = sum(cell.tag == "th" for cell in cells)
            plain = [cell for cell in cells if cell.tag == "td"]
            self._heads[number] = (row.parent is not None and row.parent.tag == "thead") or (
                headers > len(plain) and not any(visible_text(cell, self._trees) for cell in plain)
            )
        return self._heads[number]

    @cached_property
    def column_headers(self) -> dict[str, list[LexborNode]]:
        """By label. Without th for its columns, a table has them in its first row that no other has more cells than."""
        widths = [len(_distinct(iter(row.values()))) for row in self.slots]
        numbers = [number for number in range(len(self.rows)) if self.is_heading(number)]
        if not any(widths[number] > 1 for number in numbers):
            first = widths.index(max(widths))
            if not any(cell.tag == "th" for cell in self.slots[first].values()):
                numbers = sorted({*numbers, first})
        headers: dict[str, list[LexborNode]] = {}
        for number in numbers:
            for cell in _children(self.rows[number], _CELLS):
                headers.setdefault(label(visible_text(cell, self._trees)), []).append(cell)
        return headers

    def under(self, header: LexborNode, numbers: range) -> list[LexborNode]:
        rows, columns = self.places[header.mem_id]
        below = [number for number in numbers if number >= rows.stop and not self.is_heading(number)]
        return [cell for number in below for cell in _distinct(self.slots[number].get(column) for column in columns)]

    def beside(self, header: LexborNode) -> list[LexborNode]:
        rows, columns = self.places[header.mem_id]
        return _distinct(self.slots[number].get(columns.stop) for number in rows)


def select_cells(text: str, scope: LexborNode, trees: Trees) -> list[LexborNode]:
    """In a row, that row's cell under the header. Elsewhere, the cells beside the header or all those under it."""
    wanted = label(text)
    if scope.tag == "tr" and (grid := _grid_of(scope, trees)):
        number = grid.row_numbers[scope.mem_id]
        above = [one for one in grid.column_headers.get(wanted, ()) if grid.places[one.mem_id][0].start <= number]
        if above and (grid.is_heading(number) or grid.places[above[-1].mem_id][0].start == number):
            return []
        if above:
            nearest = grid.places[above[-1].mem_id][0].start
            same_row = [one for one in above if grid.places[one.mem_id][0].start == nearest]
            return [cell for header in same_row for cell in grid.under(header, range(number, number + 1))]
    for tags in ("th, dt", "td"):
        headers = [node for node in scope.css(tags) if label(visible_text(node, trees)) == wanted]
        if found := [cell for header in headers for cell in _cells_of(header, trees)]:
            return found
    return []


def is_header_row(scope: object, labels: list[str], trees: Trees) -> bool:
    """Whether the scope is the table row that holds these headers, and so is no record."""
    grid = _grid_of(scope, trees) if isinstance(scope, LexborNode) and scope.tag == "tr" else None
    if grid is None or not isinstance(scope, LexborNode):
        return False
    number = grid.row_numbers[scope.mem_id]
    headers = [header for text in labels for header in grid.column_headers.get(label(text), ())]
    return bool(headers) and (grid.is_heading(number) or number <= grid.places[headers[0].mem_id][0].start)


def _cells_of(header: LexborNode, trees: Trees) -> list[LexborNode]:
    if header.tag == "dt":
        found: list[LexborNode] = []
        sibling = header.next
        while sibling is not None and not (found and sibling.tag == "dt"):
            found += [sibling] * (sibling.tag == "dd")
            sibling = sibling.next
        return found
    grid = _grid_of(header.parent, trees) if header.parent else None
    if grid is None:
        sibling = header.next
        while sibling is not None and sibling.tag not in _CELLS:
            sibling = sibling.next
        return [sibling] if sibling else []
    number = grid.places[header.mem_id][0].start
    if header.attrs.get("scope") == "col" or (grid.is_heading(number) and header.attrs.get("scope") != "row"):
        return grid.under(header, range(len(grid.rows))) or grid.beside(header)
    return grid.beside(header)


def _grid_of(row: LexborNode, trees: Trees) -> Grid | None:
    table = row.parent.parent if row.parent else None
    if table is None or table.tag != "table":
        return None
    if table.mem_id not in trees.grids:
        trees.grids[table.mem_id] = Grid(table, trees)
    grid: Grid = trees.grids[table.mem_id]
    return grid


def _children(node: LexborNode, tags: tuple[str, ...]) -> Iterator[LexborNode]:
    return (child for child in node.iter() if child.tag in tags)


def _span(cell: LexborNode, name: str) -> int:
    digits = cell.attrs.sget(name).strip()
    return int(digits[:6]) if digits.isdecimal() else 1


def _distinct(cells: Iterator[LexborNode | None]) -> list[LexborNode]:
    return list({cell.mem_id: cell for cell in cells if cell is not None}.values())
