"""The checks of what a rule reads other than web pages, and of the params that grant it."""

import re
from collections.abc import Callable, Iterator

from webant.errors import suggestion
from webant.language.drivers import SOURCES
from webant.language.faults import Fault
from webant.language.globs import Glob
from webant.language.model import Field, Open, Page, Rule, Start
from webant.reasons import Reason

IsSame = Callable[[str, str | None], bool]
"""Whether a source's param names the same place as a target's, which is None for the job's own."""
_ONLY_WITH = {part: name for name, traits in SOURCES.items() for part in traits.parts}


def check_sources(rule: Rule) -> Iterator[Fault]:
    for param in rule.params:
        if param.type in ("database", "folder") and param.default is not None:
            yield Fault(param.line, Reason("rule.grant_default", type=param.type))
    for start in rule.starts:
        yield from _check_start(start, rule)
    owners: list[Page | Open] = [*rule.pages, *(item for item in rule.filters() if isinstance(item, Open))]
    for owner in owners:
        if owner.format.type != "csv" and (owner.format.delimiter or owner.format.header is not None):
            yield Fault(owner.line, Reason("rule.only_for_csv"))
    for item in rule.filters():
        if isinstance(item, Field):
            yield from _check_download(item, rule)
    for item in rule.login.answer.filters if rule.login else ():
        if isinstance(item, Field) and item.downloads:
            yield Fault(item.line, Reason("rule.download_in_login"))
    yield from loops(rule, lambda source, target: source == target)


def check_param(line: int, name: str | None, type: str, rule: Rule) -> Iterator[Fault]:
    if name and name not in rule.params_of(type):
        remedy = suggestion(name, rule.params_of(type), Reason("rule.add_param", name=name, type=type))
        yield Fault(line, Reason("rule.unknown_param", type=type, name=name, remedy=remedy))


def _check_start(start: Start, rule: Rule) -> Iterator[Fault]:
    options = {} if start.is_plug_in else {pair.name: pair.value.source for pair in start.options}
    yield from check_param(start.line, start.folder or options.get("folder"), "folder", rule)
    yield from check_param(start.line, options.get("db"), "database", rule)
    for name in options.keys() - {"folder", "db"}:
        if name not in _ONLY_WITH:
            yield Fault(start.line, Reason("rule.option_without_driver"))
        elif start.driver != _ONLY_WITH[name]:
            yield Fault(start.line, Reason("rule.goes_with", name=name, only_with=_ONLY_WITH[name]))
    if "db" in options and "query" not in options:
        yield Fault(start.line, Reason("rule.no_query"))
    if start.match and not start.is_list:
        yield Fault(start.line, Reason("rule.match_without_list"))
    if (start.driver or start.folder) and (start.sending.pairs or start.sending.method or start.form):
        yield Fault(start.line, Reason("rule.start_sends_nothing"))
    elif start.is_list and start.form:
        yield Fault(start.line, Reason("rule.list_with_form"))
    for item in start.ranges:
        if start.driver and item.last is None:
            yield Fault(item.line, Reason("rule.range_needs_end"))


def _check_download(item: Field, rule: Rule) -> Iterator[Fault]:
    yield from check_param(item.line, item.folder, "folder", rule)
    if item.localize and item.reading not in ("html", "markdown"):
        yield Fault(item.line, Reason("rule.localize_without_markup"))
    if item.folder and not item.downloads:
        yield Fault(item.line, Reason("rule.folder_without_download"))
    if item.may_act and not item.downloads:
        yield Fault(item.line, Reason("rule.acts_without_download"))
    if not item.has_metadata and item.type != "file":
        yield Fault(item.line, Reason("rule.metadata_without_file"))
    if item.type == "file" and item.join is not None:
        yield Fault(item.line, Reason("rule.joined_files"))


def loops(rule: Rule, is_same: IsSame) -> Iterator[Fault]:
    """The targets that would feed the rule's next run with its own results."""

    def loop(line: int, what: Reason, start: Start) -> Fault:
        return Fault(line, Reason("rule.source_loop", what=what, line=start.line))

    for start in rule.starts:
        options = {pair.name: pair.value for pair in start.options}
        if start.traits and start.traits.in_tables and "db" in options and "query" in options:
            database, query = options["db"].source, options["query"].source
            tables = query[max(query.lower().find("from"), 0) :]
            for publish in rule.publishes:
                read = rf"(?:\bfrom|\bjoin|\btable|,)[\s(]+(?:\S+\.)?[\"`\[]?{re.escape(publish.destination)}(?![\w.])"
                if publish.traits.in_tables and is_same(database, publish.database) and re.search(read, tables, re.I):
                    yield loop(publish.line, Reason("rule.the_table", destination=publish.destination), start)
        elif start.traits and start.traits.in_files and "folder" in options:
            folder, pattern = options["folder"].source, options.get("glob")
            glob = Glob(pattern.source if pattern and pattern.is_literal else "*")
            for publish in rule.publishes:
                name = re.sub(r"\{\{.*?\}\}", "x", publish.destination)
                if publish.traits.in_files and is_same(folder, publish.folder) and glob.matches(name):
                    yield loop(publish.line, Reason("rule.the_file", destination=publish.destination), start)
            for item in rule.filters():
                if isinstance(item, Field) and item.downloads and pattern is None and is_same(folder, item.folder):
                    yield loop(item.line, Reason("rule.the_download_folder"), start)
        for publish in rule.publishes:
            if publish.traits.at_url and publish.destination == start.url.source:
                yield loop(publish.line, Reason("rule.this_url"), start)
