"""The fields that read a table's columns."""

from collections import Counter

from webant.authoring.importing.columns import Column
from webant.authoring.importing.jquery import read_query
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.queries import xpath_text
from webant.authoring.importing.sitemap import Selector
from webant.errors import quoted
from webant.language.writer import Draft
from webant.reasons import Reason

_WITHOUT_SPACES = "translate(normalize-space(), ' \xa0\u3000', '')"


def table_fields(table: Selector, columns: list[Column], notes: Notes) -> tuple[list[Draft], list[Draft]]:
    """Those that are read once for the table, and those of each row.

    `cell` serves a unique header in a thead. Any other is counted out in the header row that the sitemap names.
    """
    header_row = read_query(table.header_row).first().xpath
    is_usual = table.header_row.replace(">", " ").split() == ["thead", "tr"]
    alike = Counter(_label(one.header) for one in table.columns)
    seen: Counter[str] = Counter()
    of_table, of_row, names = list[Draft](), list[Draft](), (column.field for column in columns)
    under: list[str] = []
    for one in table.columns:
        seen[one.header] += 1
        if not one.is_wanted:
            continue
        name = next(names)
        if seen[one.header] > 1:
            notes.add(table.id, Reason("import.same_header", header=quoted(one.header)))
        is_plain = _label(one.header) and alike[_label(one.header)] == 1
        if is_plain and (not header_row or (is_usual and read_query(table.selector).tags == {"table"})):
            of_row.append(Draft("field", {"name": name, "cell": one.header}))
        elif header_row:
            cell = f"({header_row})/*[{_WITHOUT_SPACES}={xpath_text(one.header.replace(' ', ''))}][{seen[one.header]}]"
            place = {"name": f"_{name}_at", "xpath": f"count({cell}/preceding-sibling::* | {cell})", "type": "integer"}
            of_table.append(Draft("field", place))
            value = f"_cells[_{name}_at - 1]"
            if is_plain:
                under.append(f"_{name}_under")
                of_row.append(Draft("field", {"name": under[-1], "cell": one.header, "if": "_spanned"}))
                value = f"{under[-1]} if _spanned else {value}"
            of_row.append(Draft("field", {"name": name, "value": f"{{{{ {value} }}}}", "if": f"_{name}_at"}))
        else:
            notes.add(table.id, Reason("import.column_empty", name=quoted(one.name)))
    if of_table:
        of_row[:0] = _counting(under if len(under) == len(of_table) else [])
        of_table.append(
            Draft("field", {"name": "_has_spans", "xpath": "count(.//tr/*[@rowspan > 1])", "type": "integer"})
        )
    return of_table, of_row


def _counting(under: list[str]) -> list[Draft]:
    """Where a cell from above reaches into a row, counting goes wrong. It is rejected unless `under` find its cells."""
    reaching = "count(preceding-sibling::tr[*/@rowspan > position()])"
    is_right = " or ".join(["not _spanned", *under])
    return [
        Draft("field", {"name": "_cells", "css": "> td, > th", "all": "true"}),
        Draft("field", {"name": "_spanned", "xpath": reaching, "type": "integer", "if": "_has_spans"}),
        Draft(
            "field",
            {"name": "_not_shifted_by_rowspan", "value": f"{{{{ 1 if {is_right} else none }}}}", "required": "true"},
        ),
    ]


def _label(header: str) -> str:
    """As `cell` compares it."""
    return header.replace(" ", "").rstrip(":：").casefold()
