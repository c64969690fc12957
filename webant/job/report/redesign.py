"""Names the selectors that a redesign has broken, where no earlier run shows it."""

from collections.abc import Iterator
from contextlib import suppress

from webant.errors import Mistake, quoted
from webant.extraction.plan import Plan
from webant.job.guards.evidence import SEVERAL
from webant.job.guards.fill import USUALLY, Survey
from webant.language.model import Each, Field, Filter, Follow, Open, Record, Rule
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import to_json

_REMEDY = Reason("run.mend_selector")


def dead_ends(plan: Plan, read: dict[str, int], survey: Survey) -> Iterator[Reason]:
    """For a run that found no record. `read` counts the documents of each page that something led to."""
    shares = survey.shares(survey.filled)
    for page in plan.rule.pages:
        for item, path, outer in _placed(page.filters, "", ()) if read.get(page.name) else ():
            place, pages = f"{plan.rule.file}:{item.line}", Reason("run.any_page", name=page.name)
            way = list(filter(None, map(_selector, (item, *outer))))
            if isinstance(item, Follow) and item.page not in read and way:
                yield Reason("run.follow_unmatched", place=place, page=item.page, way=way, pages=pages, remedy=_REMEDY)
            elif isinstance(item, Record) and "." not in path and not survey.rows[path] and way:
                yield Reason("run.record_unmatched", place=place, path=path, way=way, pages=pages, remedy=_REMEDY)
            elif isinstance(item, Field) and shares.get(path) == 0:
                yield Reason("run.field_unmatched", place=place, path=path, pages=pages, remedy=_REMEDY)


def unlike_saved_pages(plan: Plan, survey: Survey, starts: list[str]) -> Iterator[Reason]:
    """The fields that most records of the saved pages have and none of this run has, unless an <expect> allows it.

    Only pages from the host of one of the `starts` count, since one rule may serve many sites.
    """
    rule, shares = plan.rule, survey.shares(survey.read)
    accepted = {(one.record, one.field) for one in rule.expects}
    empty = [
        path
        for path, share in shares.items()
        if not share and survey.rows[path.rpartition(".")[0]] >= SEVERAL and tuple(path.split(".")[:2]) not in accepted
    ]
    if not empty:
        return
    saved = Survey(plan.kinds).add(_saved_records(rule, set(map(_host, starts))))
    usually = saved.shares(saved.read)
    lines = {
        path: item.line
        for page in rule.pages
        for item, path, _ in _placed(page.filters, "", ())
        if isinstance(item, Field | Record)
    }
    for path in empty:
        if usually.get(path, 0) >= USUALLY and path in lines:
            name, field = path.split(".")[:2]
            yield Reason(
                "run.unlike_saved_pages",
                file=rule.file,
                lines=lines[path],
                path=path,
                remedy=_REMEDY,
                name=name,
                field=field,
            )


def _host(url: str) -> str:
    return urls.host_and_port(urls.origin(url))[0].removeprefix("www.")


def _saved_records(rule: Rule, hosts: set[str]) -> list[tuple[str, bytes]]:
    """None where the rule's name no longer finds this very rule, as after a resume from another folder."""
    from webant.job.inputs.rule_loader import find_rule, source_of
    from webant.job.inputs.saved_folder import folder_of, read_pages

    with suppress(Mistake, OSError):
        if source_of(find_rule(rule.file)) == rule.source:
            pages = [page for page in read_pages(folder_of(rule.file)) if _host(page.document.url) in hosts]
            return [(one["record"], to_json(one["fields"])) for page in pages for one in page.expected.records]
    return []


def _placed(
    filters: tuple[Filter, ...], path: str, outer: tuple[Filter, ...]
) -> Iterator[tuple[Filter, str, tuple[Filter, ...]]]:
    """Each filter with its path, such as book.price, and the filters around it, the nearest first."""
    for item in filters:
        own = f"{path}.{item.name}".removeprefix(".") if isinstance(item, Record) else path
        yield item, f"{path}.{item.name}" if isinstance(item, Field) else own, outer
        if isinstance(item, Each | Open):
            yield from _placed(item.filters, own, (item, *outer))


def _selector(item: Filter) -> str:
    first = item.selectors[0]
    return f"{first.kind}={quoted(first.query)}" if first.kind and not first.template else ""
