"""A Web Scraper sitemap in, a rule out."""

import re
from dataclasses import dataclass

from webant.authoring.importing.browser import is_in_browser
from webant.authoring.importing.columns import RECORD
from webant.authoring.importing.graph import LIST, Graph
from webant.authoring.importing.idle_parts import drafts_in, prune
from webant.authoring.importing.login import SignIn
from webant.authoring.importing.notes import Note, Notes
from webant.authoring.importing.pages import TOO_LARGE, Pages
from webant.authoring.importing.pasted import read_pasted
from webant.authoring.importing.sitemap import THE_SITEMAP, read_sitemap
from webant.authoring.importing.starts import list_starts, url_starts
from webant.errors import Mistake
from webant.language.faults import FaultyRule
from webant.language.markup import LARGEST_RULE
from webant.language.reader import MOST_ELEMENTS, read_rule
from webant.language.writer import Draft, written
from webant.reasons import Reason

_USUAL_DELAY = 250
_LONGEST_DELAY = 60_000
_STEERS_A_TERMINAL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_BOUNDARY = Reason("import.one_host")
_REPEATS = Reason("import.repeats")


@dataclass(frozen=True, slots=True)
class Imported:
    name: str
    """The rule's. It is safe as the name of a file."""
    rule: str
    """Its XML, in which `webant check` finds no fault."""
    columns: tuple[str, ...]
    """Those of its CSV file."""
    secrets: tuple[str, ...]
    """The secret params that a run must be given."""
    notes: tuple[Note, ...]
    """What is not carried over, or only roughly. Each is a comment in the rule too."""


def import_sitemap(data: bytes, source: str = THE_SITEMAP) -> Imported:
    """Fetches nothing. Raises Mistake, whose message begins with `source`.

    The notes and the message may hold the sitemap's text, so they must be escaped for where they are shown.
    """
    try:
        return _convert(data)
    except FaultyRule as error:
        raise Mistake(Reason("import.unsound", source=source, message=error.faults[0].message)) from None
    except Mistake as error:
        raise Mistake(Reason("common.at", place=source, reason=error)) from None


def _convert(data: bytes) -> Imported:
    notes = Notes()
    sitemap = read_sitemap(read_pasted(data, notes), notes)
    graph = Graph(sitemap, notes)
    pages = Pages(graph, notes).drafts
    sign_in = SignIn(sitemap, graph.columns.names, notes)
    starts = list_starts(graph, notes)
    if pages[graph.root].children or not starts:
        starts = [*url_starts(sitemap.start_urls, graph, sign_in, notes), *starts]
    if any(link.type != LIST for link in graph.target):
        notes.add(None, _BOUNDARY, starts[0])
    if any(link.type != LIST and link not in graph.loops for link in graph.target):
        notes.add(None, _REPEATS)
    name, about = _rule_name(sitemap.id), Draft("about", text="Imported from a Web Scraper sitemap.")
    rest = [*starts, *_limits(graph, notes), *filter(None, [sign_in.login]), *pages.values()]
    rule = Draft("rule", {"version": "1", "name": name}, [about, *sign_in.params, *rest])
    if sum(1 for _ in drafts_in(rule)) > MOST_ELEMENTS:
        raise Mistake(Reason("import.split_it", too_large=TOO_LARGE))
    undefined = [Draft("param", {"name": one, "default": ""}) for one in prune(rule)]
    for first in undefined[:1]:
        first.comment = "Values that some ways to a page do not read."
    rule.children[1:1] = undefined
    rule.children.append(_publish(name, graph, rule, notes))
    made = notes.write_into(list(drafts_in(rule)), about)
    text = _STEERS_A_TERMINAL.sub(lambda found: f"&#{ord(found[0])};", written(rule))
    if len(text.encode()) > LARGEST_RULE:
        raise Mistake(Reason("import.too_many_bytes", largest_rule=LARGEST_RULE))
    secrets = read_rule(text.encode()).secrets
    return Imported(name, text, tuple(one.title for one in graph.columns.all()), tuple(sorted(secrets)), made)


def _rule_name(given: str) -> str:
    name = "-".join(re.findall(r"\w+", given))[:50].strip("-") or "imported"
    return f"{name}-rule" if _DEVICE.fullmatch(name) else name


def _limits(graph: Graph, notes: Notes) -> list[Draft]:
    """Web Scraper waits before it runs a selector, which slows it down and lets a page's scripts finish."""
    waiting = [one for one in graph.selectors if one.delay and not is_in_browser(one)]
    if not waiting:
        return []
    slowest = max(waiting, key=lambda one: one.delay)
    seconds = f"{min(max(slowest.delay, _USUAL_DELAY), _LONGEST_DELAY) / 1000:g}"
    limits = Draft("limits", {"delay": seconds})
    notes.add(slowest.id, Reason("import.delay", delay=slowest.delay, seconds=seconds), limits)
    return [limits]


def _publish(name: str, graph: Graph, rule: Draft, notes: Notes) -> Draft:
    """A column that no field fills stays, empty."""
    holders = [one for one in drafts_in(rule) if one.tag in ("record", "open")]
    if not holders:
        noted = [note.reason for note in notes.write_into([], Draft(""))[:10]]
        raise Mistake(Reason("import.indented", lines=[Reason("import.no_rows"), *noted]))
    filled = {field.attributes.get("name") for one in holders for field in one.children}
    columns = []
    for title, field in graph.columns.all():
        value = "" if field not in filled else None if field == title else f"{{{{ {field} }}}}"
        columns.append(Draft("column", {"name": title, "value": value}))
    return Draft("publish", {"record": RECORD, "file": f"{name}.csv"}, columns)
