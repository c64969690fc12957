"""The fields that read one selector's values."""

from webant.authoring.importing.columns import LINKS, Column
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.queries import Query
from webant.authoring.importing.regexes import whole_match
from webant.authoring.importing.sitemap import Selector
from webant.language.writer import Draft
from webant.reasons import Reason

_OUTER_TAGS = "^<[^>]*>|</[^<>]*>$"
_ALWAYS_THERE = {("a", "href"), ("img", "src"), ("meta", "content")}
_ADDRESS_ATTRIBUTE = "@*[starts-with(., 'http') or starts-with(., '/')]"
_ADDRESS_IN_TEXT = r"""https?://[^\s<>"'，。；）]+"""


def selecting(query: Query) -> dict[str, str | None]:
    return {} if query.is_scope else query.attributes


def value_fields(selector: Selector, query: Query, columns: list[Column], notes: Notes) -> list[Draft]:
    """A field for each column, after any that they work on. They read the first match, or all where a cell has all."""
    name = columns[0].field
    if selector.type in LINKS:
        texts = [Draft("field", {"name": name, **selecting(query)})] * (len(columns) > 1)
        return [*texts, address_field(selector, query, columns[-1].field)]
    if selector.type == "Group":
        notes.add(selector.id, Reason("import.plain_list"))
        return [
            Draft("field", {"name": column.field, **query.attributes, "attr": attribute, "all": "true"})
            for column, attribute in zip(columns, (None, selector.attribute), strict=False)
        ]
    if selector.layout == "singleColumnWithSeparator":
        return _reading(selector, query, name, {"join": "\\n\\n" if selector.type == "Text" else "\\n"})
    if selector.layout == "multipleColumns":
        picks = (
            Draft("field", {"name": one.field, "value": f"{{{{ _{name}[{n}] }}}}"}) for n, one in enumerate(columns)
        )
        return [*_reading(selector, query, f"_{name}", {"all": "true"}), *picks]
    return _reading(selector, query, name, {})


def address_field(selector: Selector, query: Query, name: str) -> Draft:
    """Where a link or a pagination points."""
    if selector.link_type == "linkFromInnerText":
        return Draft("field", {"name": name, **query.attributes, "regex": _ADDRESS_IN_TEXT, "type": "url"})
    field = Draft("field", {"name": name, **selecting(query), "type": "url"})
    if selector.link_type == "linkFromAttributes" and query.xpath:
        field.children.append(Draft("or", {"xpath": f"{query.first().xpath}/{_ADDRESS_ATTRIBUTE}"}))
    return field


def _reading(selector: Selector, query: Query, name: str, several: dict[str, str]) -> list[Draft]:
    if selector.type == "Image":
        if several or not query.xpath:
            return [Draft("field", {"name": name, **query.attributes, "type": "url", **several})]
        # Alone, type="url" would take the largest of a srcset. It is kept for what a lazy loader would put in src.
        plain = {"name": name, "xpath": f"{query.first().xpath}/@src[../@srcset]", "type": "url"}
        return [Draft("field", plain, [Draft("or", query.attributes)])]
    # A field passes over a match that lacks its regex or attribute, where Web Scraper stays with the first.
    around = ("^.*?", "") if several else ("", "|$")
    regex = whole_match(selector.regex, *around) if selector.regex else None
    if selector.type == "HTML":
        own = {"name": f"_{name.lstrip('_')}_html" if regex else name, **selecting(query), "as": "source"}
        own |= {"all": "true"} if regex and several else several
        inner = Draft("field", own, [Draft("replace", {"regex": _OUTER_TAGS, "with": ""})])
        return [inner] + [Draft("field", {"name": name, "from": own["name"], "regex": regex, **several})] * bool(regex)
    attribute = selector.attribute if selector.type == "ElementAttribute" else None
    if attribute and not several and not {(tag, attribute) for tag in query.tags} <= _ALWAYS_THERE:
        query = query.first()
    # Without a selector, a regex would search the source.
    where = query.attributes if regex else selecting(query)
    # A regex is written for the white space of the source.
    reading = "raw" if regex and not attribute else None
    return [Draft("field", {"name": name, **where, "attr": attribute, "as": reading, "regex": regex, **several})]
