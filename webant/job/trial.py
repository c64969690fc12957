"""Reading one page with a rule, outside any job."""

import mimetypes
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from webant.errors import Mistake, Unreadable, quoted, suggestion
from webant.extraction.documents import Document
from webant.extraction.extract import Lack, extract
from webant.extraction.plan import PagePlan, Plan
from webant.extraction.results import Extracted
from webant.job.addresses import AddressGuard
from webant.job.options import Options, Pace
from webant.job.params import typed_params
from webant.job.site import Site
from webant.job.starts import Starts
from webant.language.checks import url_problem
from webant.language.faults import FaultyRule
from webant.language.model import Rule
from webant.store.visits import Skip
from webant.values import urls
from webant.values.codec import Names, Value, is_empty

_NO_SITE = "https://site.invalid/"


@dataclass(slots=True)
class Tried:
    url: str
    page: str
    extracted: Extracted
    skips: list[Skip | None]
    """For each link, why a run would not follow it."""

    def as_data(self) -> dict[str, Value]:
        links = zip(self.extracted.links, self.skips, strict=True)
        return {
            "url": self.url,
            "page": self.page,
            "records": [{"record": one.name, "fields": one.fields} for one in self.extracted.records],
            "links": [
                {
                    "url": link.ask.url,
                    "method": link.ask.method,
                    "page": link.page,
                    "values": link.values,
                    "skipped": skip and skip.reason,
                }
                for link, skip in links
            ],
            "problems": [
                {"kind": one.kind, "url": one.url, "line": one.line, "reason": one.message}
                for one in self.extracted.problems
            ],
        }


class Trial:
    """A param with no value is null here, and `given` may also hold values that the page would inherit."""

    def __init__(self, rule: Rule, place: str, page: str | None, given: Mapping[str, str], options: Options) -> None:
        pages = [one.name for one in rule.pages]
        if page is not None and page not in pages:
            raise Mistake(f'{rule.file} has no page "{page}"; {suggestion(page, pages)}')
        if "://" in place and (problem := url_problem(place)):
            raise Mistake(problem)
        self._place, self._page = place, page
        self.url = urls.absolute(place)
        now = datetime.now().astimezone()
        inherited = {name for one in pages for name in Plan(rule, {}, now).inherited(one)}
        typed = typed_params(rule, given, options.params_file, sorted(inherited - {one.name for one in rule.params}))
        self.plan = Plan(rule, {**{param.name: param.default for param in rule.params}, **typed}, now)
        self.site = Site(self.plan, AddressGuard([*typed.values(), self.url or ""], options.allow))
        self.pace = Pace(options, rule.limits)
        try:
            self._start_urls = Starts(self.plan).first_urls
        except FaultyRule:
            if all(self.plan.names[param.name] is not None for param in rule.params):
                raise
            self._start_urls = []
        self._base = self.url or next(iter(self._start_urls), _NO_SITE)
        for url in (*self._start_urls, self._base):
            self.site.boundary.add_start(url)

    def choose_page(self, body: bytes, content_type: str, url: str) -> PagePlan:
        """The page that was asked for, or else the one that reads the most from this document."""
        if self._page:
            return self.plan.pages[self._page]
        if len(self._start_urls) == len(self.plan.rule.starts) and self.url in self._start_urls:
            return self.plan.pages[self.plan.rule.starts[self._start_urls.index(self.url)].page]

        def worth(plan: PagePlan) -> tuple[int, int]:
            try:
                found = _offline(
                    plan,
                    Document(url, body, content_type, encoding=plan.encoding, type=plan.page.type),
                    self.plan.names,
                )
            except Unreadable:
                return -1, 0
            filled = [sum(not is_empty(value) for value in one.fields.values()) for one in found.records]
            mostly = sum(count for count, one in zip(filled, found.records, strict=True) if 2 * count > len(one.fields))
            return mostly, len(found.links)

        return max(self.plan.pages.values(), key=worth)

    def read_file(self) -> Tried:
        """The file stands for a page at the rule's first start URL. Nothing is fetched."""
        try:
            body = Path(self._place).read_bytes()
        except OSError as error:
            raise Mistake(
                f"{quoted(self._place)} cannot be read: {error.strerror}; name a saved page or a whole URL"
            ) from error
        content_type = mimetypes.guess_type(self._place)[0] or ""
        plan = self.choose_page(body, content_type, self._base)
        try:
            document = Document(self._base, body, content_type, encoding=plan.encoding, type=plan.page.type)
            return self.tried(self._place, plan, _offline(plan, document, self.plan.names))
        except Unreadable as error:
            raise Mistake(f"{self._place}: {error}") from error

    def tried(self, url: str, plan: PagePlan, extracted: Extracted) -> Tried:
        return Tried(url, plan.name, extracted, [self.site.refusal(link.ask.url) for link in extracted.links])


def _offline(plan: PagePlan, document: Document, names: Names) -> Extracted:
    reading = extract(plan, document, names)
    try:
        needs = next(reading)
        while True:
            needs = reading.send([Lack("skipped", "a saved page's links are not opened")] * len(needs))
    except StopIteration as done:
        extracted: Extracted = done.value
        return extracted
