"""Reads saved pages again, with no network and no file but their own."""

import asyncio
from dataclasses import dataclass, field, replace
from importlib.resources.abc import Traversable
from pathlib import Path
from tempfile import TemporaryDirectory

from webant.authoring.saved_pages.differences import Difference, differences
from webant.authoring.saved_pages.scrubber import mask
from webant.authoring.trial_notes import noted_alone
from webant.errors import Unreadable, suggestion
from webant.extraction.contexts import mentions_in
from webant.extraction.documents import Document, TooMuch
from webant.extraction.link_finder import SEAL
from webant.extraction.needs import Answer, Lack, Need, Saved
from webant.extraction.plan import PagePlan, Plan
from webant.extraction.results import Extracted, Problem
from webant.job.files.body import Body
from webant.job.files.kinds import hold_file
from webant.job.inputs.saved_folder import read_pages, write_page
from webant.job.inputs.saved_page import Request, Results, SavedDocument, SavedPage
from webant.job.policy.read_limits import Fetch, parse, read_page
from webant.language.model import Format, Rule
from webant.media.reader import MediaReader
from webant.reasons import Reason, coded
from webant.sitewide.catalogue.pages import Page
from webant.sitewide.catalogue.sorter import Sorter
from webant.values import urls
from webant.values.codec import Names, Value, from_json, to_json

NOT_SAVED = Lack("skipped", Reason("saved.not_saved"))


@dataclass(frozen=True, slots=True)
class Replayed:
    """One saved page's test. `fault` says why it could not be read at all."""

    name: str
    url: str
    page: str
    expected: Results
    found: Results = field(default_factory=Results)
    differences: list[Difference] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """What a run would report, which often explains the differences."""
    fault: Reason | None = None

    @property
    def passed(self) -> bool:
        return not (self.differences or self.fault)

    def as_data(self) -> dict[str, Value]:
        told = {"name": self.name, "url": self.url, "page": self.page, "passed": self.passed, "fault": self.fault}
        return told | {
            **coded(self.fault),
            "records": len(self.found.records),
            "links": len(self.found.links),
            "differences": [one._asdict() for one in self.differences],
            "problems": [
                {"kind": one.kind, "line": one.line, "reason": one.message, **one.message.as_data()}
                for one in self.problems
            ],
        }


def replay(rule: Rule, folder: Traversable) -> list[Replayed]:
    """Test the rule on each page in the folder, which need not exist. Raises Mistake if a saved page is broken."""
    with asyncio.Runner() as runner, Replayer(rule) as replayer:
        return [runner.run(replayer.test(page)) for page in read_pages(folder)]


def accept(rule: Rule, folder: Path) -> list[Replayed]:
    """The same, and then the present results become the expected ones, but for pages that are not `acceptable`."""
    results = replay(rule, folder)
    for page, replayed in zip(read_pages(folder), results, strict=True):
        if replayed.differences and acceptable(replayed):
            write_page(folder, replace(page, expected=replayed.found))
    return results


def acceptable(replayed: Replayed) -> bool:
    """A page that gives nothing, or lacks a document, would no longer test the rule."""
    return bool(replayed.found) and all(one.message.code != NOT_SAVED.reason.code for one in replayed.problems)


class Replayer:
    """A context manager, since PDF and MP3 files are read in processes of their own."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self._media = rule, MediaReader()

    def __enter__(self) -> "Replayer":
        return self

    def __exit__(self, *_: object) -> None:
        self._media.close()

    def plan(self, page: SavedPage) -> tuple[PagePlan, Names]:
        """As on the day that it was saved. Raises Unreadable if the rule has no such page any more."""
        params = {one.name: page.params.get(one.name, one.default) for one in self.rule.params if one.type == "text"}
        masks = {name: mask(name) for name in self.rule.secrets}
        plan = Plan(self.rule, {**params, SEAL: lambda _: masks}, page.read_at)
        if page.page not in plan.pages:
            raise Unreadable(Reason("saved.no_such_page", page=page.page, remedy=suggestion(page.page, plan.pages)))
        inherited = {name: page.values[name] for name in plan.inherited(page.page) if name in page.values}
        return plan.pages[page.page], plan.names | inherited

    async def document(self, saved: SavedDocument, format: Format) -> Document:
        """Raises Unreadable and TooMuch."""
        headers = {"content-type": saved.content_type, **saved.headers}
        body = b"" if saved.kind else saved.body
        document = Document(
            saved.url.partition("#")[0], body, saved.content_type, saved.status, lambda: headers, format
        )
        document.route = urls.route_of(saved.url)
        if not saved.kind:
            await parse(document)
            return document
        with TemporaryDirectory(prefix="webant-") as folder:
            (file := Path(folder, "body")).write_bytes(saved.body)
            await hold_file(document, Body(file), saved.kind, format, self._media)
        return document

    def fetch(self, page: SavedPage) -> Fetch:
        """Answers from the page's own documents."""
        known: dict[tuple[Request, Format], Answer] = {}

        async def answer(need: Need) -> Answer:
            saved = page.opened.get(Request.of(need.ask), NOT_SAVED)
            try:
                return saved if isinstance(saved, Lack) else await self.document(saved, need.format)
            except (Unreadable, TooMuch) as error:
                return Lack("failed", Reason.of(error))

        async def answers(needs: list[Need]) -> list[Answer]:
            for need in needs:
                if not need.place and (key := (Request.of(need.ask), need.format)) not in known:
                    known[key] = await answer(need)
            return [Saved(None) if need.place else known[Request.of(need.ask), need.format] for need in needs]

        return answers

    async def read(self, page: SavedPage) -> Extracted:
        """Raises Unreadable and TooMuch."""
        plan, names = self.plan(page)
        return await read_page(plan, await self.document(page.document, plan.format), names, 0, self.fetch(page))

    async def results(self, page: SavedPage) -> Results:
        return self._results_of(await self.read(page), page.document.url)

    async def test(self, page: SavedPage) -> Replayed:
        replayed = Replayed(page.name, page.url, page.page, page.expected)
        try:
            extracted = await self.read(page)
        except (Unreadable, TooMuch) as error:
            return replace(replayed, fault=Reason.of(error))
        found = self._results_of(extracted, page.document.url)
        rejected = [
            {"record": one.record, "fields": as_json(one.data)}
            for one in extracted.problems
            if one.kind == "rejected" and isinstance(one.data, dict)
        ]
        differing = differences(page.expected, found, rejected)
        return replace(replayed, found=found, differences=differing, problems=extracted.problems)

    def _results_of(self, extracted: Extracted, url: str) -> Results:
        records = [
            {"record": one.name, **({"key": one.key} if one.key else {}), "fields": one.fields}
            for one in extracted.records
        ]
        links = [
            {"page": one.page, **Request.of(one.ask).as_data(), **({"values": one.values} if one.values else {})}
            for one in extracted.links
        ]
        noted = noted_alone(extracted.notes)
        if note := extracted.notes.get("classify"):
            noted["classify"] = {"links": self._sorted(note, url)}
        return Results(as_json(records), as_json(links), as_json(noted))

    def _sorted(self, note: Value, url: str) -> list[Value]:
        sorter = Sorter(
            self.rule.categories, [Page(url, mentions_in(note))], lambda one: urls.origin(one) == urls.origin(url)
        )
        records = (sorter.record(entry) for entry in sorter.entries())
        return [{name: record[name] for name in ("url", "category")} for record in records]


def as_json(value: Value) -> Value:
    """As it reads back from a saved page."""
    return from_json(to_json(value))
