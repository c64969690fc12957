"""Hands the document to what <index>, <mirror>, <classify> and <links> note about it."""

from webant.extraction.fields import Sheet
from webant.language.model import Noting
from webant.values.codec import Names, Value


def note_of(filter: Noting, sheet: Sheet, fields: Names, earlier: Value) -> Value:
    """Plain data, or None for no note. `earlier` is from the filter's last pass on this page, if it had one."""
    match filter.kind:
        case "index":
            from webant.extraction.indexed import index_note

            return index_note(filter, sheet, fields, earlier)
        case "classify":
            from webant.extraction.contexts import context_note

            return context_note(sheet, earlier)
        case "links":
            from webant.extraction.references import links_note

            return links_note(sheet, earlier)
    from webant.extraction.assets import mirror_note

    return mirror_note(sheet.document)
