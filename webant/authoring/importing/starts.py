"""The starts of the rule: start URLs with their ranges, and sitemap.xml files."""

import re

from webant.authoring.importing.graph import LIST, Graph
from webant.authoring.importing.login import SignIn
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.regexes import whole_match
from webant.authoring.importing.sitemap import ROOT
from webant.errors import Mistake
from webant.language.checks import url_problem
from webant.language.writer import Draft, literal
from webant.reasons import Reason

MOST_STARTS = 1000
_MOST_RANGES = 5
_RANGE = re.compile(r"\[([0-9]{1,18})-([0-9]{1,18})(?::([0-9]{1,9}))?\]")
_NO_URL = Reason("import.no_url")


def url_starts(urls: tuple[str, ...], graph: Graph, sign_in: SignIn, notes: Notes) -> list[Draft]:
    """A wrong URL is named by its number, since it may hold a password."""
    if len(urls) > MOST_STARTS:
        remedy = Reason("import.use_list")
        raise Mistake(Reason("import.too_many_starts", most_starts=MOST_STARTS, remedy=remedy))
    names = [graph.columns.names.new("n") for _ in range(_MOST_RANGES)]
    starts: dict[str, Draft] = {}
    for number, given in enumerate(urls, 1):
        url, children = sign_in.request(given.strip())
        ranges = list(_RANGE.finditer(url))
        if len(ranges) > _MOST_RANGES or any(one[3] and not int(one[3]) for one in ranges):
            raise Mistake(Reason("import.wrong_range", number=number, most_ranges=_MOST_RANGES))
        if url_problem(_RANGE.sub(r"\1", url)):
            notes.add(None, Reason("import.start_left_out", number=number, no_url=_NO_URL))
            continue
        template, end = "", 0
        for name, one in zip(names, ranges, strict=False):
            template, end = f"{template}{literal(url[end : one.start()])}{{{{ {name} }}}}", one.end()
            children.append(_range(name, one, notes))
        start = Draft("start", {"url": template + literal(url[end:]), "page": graph.root.name}, children)
        starts.setdefault(url, start)
        if re.search("#.*[/=!]", url):
            notes.add(None, Reason("import.fragment"))
    if not starts:
        raise Mistake(Reason("import.no_start", no_url=_NO_URL))
    return list(starts.values())


def _range(name: str, found: re.Match[str], notes: Notes) -> Draft:
    first, last, step = int(found[1]), int(found[2]), int(found[3] or 1)
    is_padded = len(found[1]) == len(found[2]) > len(str(min(first, last)))
    if last < first:
        step = -step
        notes.add(None, Reason("import.counts_down", found=found[0]))
    counting = {"step": str(step) if abs(step) > 1 else None, "format": f"%0{len(found[1])}d" if is_padded else None}
    return Draft("range", {"name": name, "from": str(first), "to": str(last), **counting})


def list_starts(graph: Graph, notes: Notes) -> list[Draft]:
    starts = []
    for one in (one for one in graph.target if one.type == LIST):
        if one.parents != {ROOT} or any(other.type != LIST for other in graph.root.selectors):
            notes.add(one.id, Reason("import.own_starts"))
        if one.least_priority > 0.1:
            notes.add(one.id, Reason("import.any_priority", least_priority=one.least_priority))
        reading = {"match": whole_match(one.regex) or None, "page": graph.target[one].name}
        for number, url in enumerate(dict.fromkeys(map(str.strip, one.lists or ("",))), 1):
            if url_problem(url):
                notes.add(one.id, Reason("import.list_left_out", number=number, no_url=_NO_URL))
            else:
                starts.append(notes.anchor(one.id, Draft("start", {"list": literal(url), **reading})))
    return starts
