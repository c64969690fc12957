"""The faults that no single element shows: references, clashes, and results that go nowhere."""

import re
from collections.abc import Container, Iterable, Iterator
from datetime import datetime
from graphlib import CycleError

from webant.errors import Unreadable, quoted, suggestion
from webant.language.faults import Fault, Invalid
from webant.language.model import Each, Field, Follow, Linking, More, Noting, Open, Record, Rule, Sending, Start, walk
from webant.language.patterns import compile_regex
from webant.language.ranges import Counter
from webant.language.records import RecordKind, members_of
from webant.language.scopes import Scope
from webant.values import urls
from webant.values.locales import Conventions
from webant.values.types import READERS


def check_references(rule: Rule, kinds: dict[str, RecordKind]) -> Iterator[Fault]:
    pages = [page.name for page in rule.pages]
    yield from repeats("page", ((page.line, page.name) for page in rule.pages))
    yield from repeats("param", ((param.line, param.name) for param in rule.params))
    for param in rule.params:
        if param.name == "rule":
            yield Fault(param.line, 'a param cannot be named "rule", which names the rule itself; rename it')
    links: list[Start | Follow] = [*rule.starts, *(item for item in rule.filters() if isinstance(item, Follow))]
    for link in links:
        if link.page and link.page not in pages:
            remedy = suggestion(link.page, pages, f'add <page name="{link.page}">')
            yield Fault(link.line, f'no page is named "{link.page}"; {remedy}')
    for line, name in [(one.line, one.record) for one in rule.expects]:
        if "." in (name or ""):
            yield Fault(line, "a nested record is counted with its parent only; name the parent")
        elif name and name not in kinds:
            remedy = suggestion(name, kinds, "name a <record> that is not inside another")
            yield Fault(line, f'no record is named "{name}"; {remedy}')
    for expect in rule.expects:
        kind = kinds.get(expect.record or "")
        if kind and expect.field and expect.field not in kind.members:
            yield Fault(
                expect.line, f'"{kind.name}" has no field "{expect.field}"; {suggestion(expect.field, kind.members)}'
            )
        if not expect.record and (expect.least, expect.most, expect.filled) != (None, None, None):
            yield Fault(expect.line, 'this <expect> names no record; add record="..."')
        if (expect.field is None) != (expect.filled is None):
            yield Fault(expect.line, 'field and filled go together; write field="price" filled="95%"')
        if expect.most is not None and expect.most < (expect.least or 0):
            yield Fault(expect.line, "max is below min; swap them")


def check_requests(rule: Rule) -> Iterator[Fault]:
    if not rule.starts:
        yield Fault(rule.line, 'the rule has no start; add <start url="https://..." page="..."/>')
    for line, url in [(start.line, start.url) for start in rule.starts if not start.folder] + [
        (one.line, one.url) for one in rule.boundary
    ]:
        if url.is_literal and url.source and (problem := url_problem(url.source)):
            yield Fault(line, problem)
    for start in rule.starts:
        yield from repeats("range", ((item.line, item.name) for item in start.ranges))
        for item in [item for item in start.ranges if item.last is None][1:]:
            yield Fault(item.line, 'only one range of a start can be open-ended; add to="..."')
        for item in start.ranges:
            bounds = [one for one in (item.first, item.last, item.step) if one]
            try:
                if item.first.source and all(one.is_literal for one in bounds):
                    Counter(item, {})
            except Unreadable as error:
                yield Fault(item.line, str(error))
            if item.name and (start.url.source or start.options) and item.name not in start.names:
                yield Fault(item.line, f'the start does not use "{item.name}"; put {{{{ {item.name} }}}} in its url')
        yield from _check_sending(start.line, start.sending)
    for link in rule.filters():
        if isinstance(link, Linking):
            yield from _check_sending(link.line, link.sending)
    if login := rule.login:
        yield from _check_sending(login.line, login.sending)
        if login.url and login.url.is_literal and (problem := url_problem(login.url.source)):
            yield Fault(login.line, problem)


def url_problem(text: str) -> str | None:
    """Why this cannot be a start URL or a prefix."""
    if urls.absolute(text) is None:
        remedy = (
            'grant a folder, and name it with folder="..."'
            if text.startswith("file:")
            else "write it whole, as in https://example.org/"
        )
        return f"{quoted(text)} is not an http, https, ftp or ftps URL; {remedy}"
    if re.match(r"\s*\w+://[^/?#]*@", text):
        return 'the URL holds a user name or password; give them in <login type="basic">'
    return None


def _check_sending(line: int, sending: Sending) -> Iterator[Fault]:
    if sending.body and sending.data:
        yield Fault(line, "the request has both <body> and <data>; keep one")
    if sending.body and sending.method in ("GET", "HEAD"):
        yield Fault(line, f'a {sending.method} request has no body; use method="POST" or <query>')


def check_scope(scope: Scope, rule: Rule) -> Iterator[Fault]:
    owner = scope.owner
    fields = [item for item in scope.opened_by if isinstance(item, Field)]
    yield from repeats("field", ((item.line, item.name) for item in fields), "rename it, or use <or> for a second way")
    for item in fields:
        yield from _check_field(item, rule)
    for inner in scope.opened_by:
        if isinstance(inner, Each | Open) and not isinstance(inner, Record | Noting) and not inner.filters:
            yield Fault(inner.line, "this filter holds nothing to run; put a <field>, <record> or <follow> inside it")
    for more, place in scope.opened_by.items():
        if isinstance(more, More):
            beside = [item for item, home in scope.opened_by.items() if home is place]
            if not any(
                item.takes_all if isinstance(item, Field) else isinstance(item, Each | Follow) for item in beside
            ):
                yield Fault(more.line, 'this <more> extends nothing; give a field beside it join="\\n" or all="true"')
    if isinstance(owner, Each) and owner.until and all(one.kind not in ("css", "xpath") for one in owner.selectors):
        yield Fault(owner.line, "until needs a match to start from; add css or xpath")
    if isinstance(owner, Each) and owner.zip:
        yield from _check_zip(scope)
    if isinstance(owner, Record):
        if not any(not isinstance(item, Field) or item.is_published for item in members_of(owner.filters)):
            yield Fault(owner.line, f'the record "{owner.name}" has nothing to publish; add a <field>')
        for name in owner.key:
            if name not in scope.fields:
                yield Fault(
                    owner.line, f'the key "{name}" is no field of this record; {suggestion(name, scope.fields)}'
                )
            elif scope.fields[name].all or scope.fields[name].type == "json":
                yield Fault(owner.line, f'the key "{name}" is not a single value; choose another field')


def _check_zip(scope: Scope) -> Iterator[Fault]:
    try:
        if not scope.zipped():
            yield Fault(scope.owner.line, "zip has no matches to pair; give the fields inside a selector each")
    except CycleError:
        return
    for item, place in scope.opened_by.items():
        if place is None and not isinstance(item, Field):
            reads = any(selector.reads_scope for selector in item.selectors)
            if isinstance(item, More) or (reads and not (isinstance(item, Each) and item.selectors[0].is_scope)):
                yield Fault(item.line, "zip pairs fields only; read the value in a field, and use it here with from")


def _check_field(item: Field, rule: Rule) -> Iterator[Fault]:
    if item.format and item.type not in ("integer", "decimal", "date", "datetime"):
        yield Fault(item.line, 'format applies to numbers and dates; add type="date" or type="decimal"')
    if item.format and item.type in ("date", "datetime") and not re.search(r"%|^unix(-ms)?$", item.format):
        yield Fault(item.line, f'format={quoted(item.format)} is not a strftime format; write one such as "%d/%m/%Y"')
    elif item.type in ("date", "datetime") and (odd := _odd_directive(item.format or "")):
        yield Fault(item.line, f"format has {odd}, which is unknown or comes twice; use %Y %m %d %H %M %S %b %p %z")
    if item.reading in ("html", "markdown") and item.type not in (None, "text"):
        yield Fault(item.line, f'as="{item.reading}" gives text, not {item.type}; keep one of them')
    if item.default and "{{" in item.default:
        yield Fault(item.line, 'a default is plain text; for a template, add <or value="..."/> inside the field')
    elif item.default and item.type in READERS:
        try:
            READERS[item.type](item.default, Conventions(datetime(2000, 1, 1), locale=item.locale or rule.locale))
        except Unreadable as error:
            yield Fault(item.line, f"the default: {error}")
    for step in item.rewrites:
        try:
            if step.how == "regex":
                compile_regex(step.old).check_replacement(step.new)
        except Invalid as error:
            yield Fault(step.line, f"with={quoted(step.new)}: {error}")


def _odd_directive(pattern: str) -> str | None:
    used = [one for one in re.findall("%.?", pattern) if one != "%%"]
    return next((one for one in used if used.count(one) > 1 or one[-1] not in "aAbBcdfGHIjmMpSuUVwWxXyYzZ"), None)


def check_reached(rule: Rule, reached: Container[str]) -> Iterator[Fault]:
    for page in rule.pages:
        if page.name and page.name not in reached:
            yield Fault(
                page.line, f'nothing reaches the page "{page.name}"; add <follow page="{page.name}"/> or remove it'
            )


def check_published(rule: Rule, kinds: dict[str, RecordKind], also: set[str]) -> Iterator[Fault]:
    published = also | {publish.record.partition(".")[0] for publish in rule.publishes}
    for name, kind in kinds.items():
        if name not in published and name != "catalogue":
            yield Fault(
                kind.line, f'nothing publishes the record "{name}"; add <publish record="{name}" file="{name}.csv"/>'
            )
    if rule.pages and not kinds and not any(isinstance(item, Noting) for item in rule.filters()):
        yield Fault(rule.line, "the rule makes no record; put fields in a <record> and <publish> it")


def page_ranks(rule: Rule, also: Iterable[str] = ()) -> dict[str, int]:
    """For each page that a start or `also` leads to, the fewest follows that it takes."""
    pages = {page.name: page for page in rule.pages}
    ranks = dict.fromkeys([*(start.page for start in rule.starts), *also], 0)
    waiting = list(ranks)
    for name in waiting:
        for item in walk(pages[name].filters) if name in pages else ():
            if isinstance(item, Follow) and item.page not in ranks:
                ranks[item.page] = ranks[name] + 1
                waiting.append(item.page)
    return ranks


def repeats(what: str, named: Iterable[tuple[int, str]], remedy: str = "rename or remove one") -> Iterator[Fault]:
    first: dict[str, int] = {}
    for line, name in named:
        if name in first:
            yield Fault(line, f'the {what} "{name}" is on line {first[name]} already; {remedy}')
        elif name:
            first[name] = line
