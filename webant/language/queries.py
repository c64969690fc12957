"""The SQL that a rule may hold."""

import re

from webant.language.faults import Invalid
from webant.reasons import Reason

_PARTS = re.compile(
    r"""(?P<quoted>'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*(?!M?!).*?\*/)|(?<![:\w]):(?P<name>[^\W\d]\w*)""",
    re.DOTALL,
)
_READS = re.compile(r"[\s(]*(?:select|with|values|table)\b", re.IGNORECASE)
# Looked for in quotes too, since databases differ on where a quoted text ends.
_REACHES_FILES = re.compile(
    r"\b(?:outfile|dumpfile|load_file|lo_(?:im|ex)port|pg_read_(?:binary_)?file|pg_ls_dir|dblink\w*|load_extension)\b",
    re.IGNORECASE,
)


def check_query(query: str) -> None:
    """Names the slips. What keeps a query from writing is its read-only connection."""
    bare = _PARTS.sub(" ", query).strip().rstrip("; ")
    if re.search(r"\{[{%#]", query):
        raise Invalid(Reason("publish.query_is_template"))
    if not _READS.match(bare):
        raise Invalid(Reason("publish.query_not_select"))
    if ";" in bare:
        raise Invalid(Reason("publish.query_has_several"))
    if found := _REACHES_FILES.search(query):
        raise Invalid(Reason("publish.query_reaches_out", found=found[0]))


def names_bound_in(query: str) -> list[str]:
    return list(dict.fromkeys(found["name"] for found in _PARTS.finditer(query) if found["name"]))


def bound_query(query: str) -> str:
    """For SQLAlchemy's text(), which would take :name in a quoted text for a value, and miss that in :name::date."""

    def spelt(found: re.Match[str]) -> str:
        return found["quoted"].replace(":", "\\:") if found["quoted"] else f"{found[0]} "

    return _PARTS.sub(spelt, query).strip().rstrip("; ")
