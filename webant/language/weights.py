"""How much a selector could cost on an unlucky document.

The weight is the number of steps in it that each may walk a whole document, a whole line of ancestors or a whole row
of siblings for every node of the step before. It decides only which pages are rehearsed under limits first.
"""

import re
from collections.abc import Iterator

from webant.language.model import Each, Field, Filter, walk

HEAVY = 5
_QUOTED = re.compile(r"""\"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_FAR_AXIS = re.compile(r"//|(?:descendant|ancestor)(?:-or-self)?\s*::|(?:following|preceding)-sibling\s*::")
# A path from the root inside a predicate or a call, and the axes that cross the whole document.
_WHOLE_DOCUMENT = re.compile(r"(?:[\[,=<>+]|\b(?:and|or|div|mod)\s|\w\s*\()[\s(]*/|(?:following|preceding)\s*::")


def heaviest(filters: tuple[Filter, ...]) -> int:
    return max((weight_of(*query) for item in walk(filters) for query in queries_of(item)), default=0)


def queries_of(item: Filter) -> Iterator[tuple[str, str]]:
    """Each selector of a filter with its kind."""
    for selector in item.selectors:
        if selector.kind in ("css", "form", "xpath", "json"):
            yield selector.query, selector.kind
    if isinstance(item, Field):
        yield from ((css, "css") for css in item.removes)
    if isinstance(item, Each) and item.until:
        yield item.until, "css"


def weight_of(query: str, kind: str) -> int:
    bare = _QUOTED.sub("''", query)
    if kind == "json":
        # Each list or object that it builds may double what it has.
        return len(re.findall(r"[\[{](?![\d:*?\]-])", bare)) + HEAVY * bare.count("join(") * bare.count("to_string(")
    if kind == "xpath":
        crossings = len(_WHOLE_DOCUMENT.findall(bare))
        return (
            len(_FAR_AXIS.findall(bare))
            + bare.count("..") // 2
            + (HEAVY if crossings > 1 else 2 * crossings)
            + len(bare) // 300
        )
    bare = re.sub(r"\s*([>+~,()])\s*", r"\1", re.sub(r"\[[^\]]*\]", "", bare).strip())
    branches = [bare] if "(" in bare else bare.split(",")
    return max(len(re.findall(r"\s+", one)) + 2 * len(re.findall(r"~|:has|:nth", one)) for one in branches)
