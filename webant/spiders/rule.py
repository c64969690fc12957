"""The one spider: it does what a rule says."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from webant.crawl import components, internals
from webant.crawl.base_spider import BaseSpider
from webant.crawl.item_flow import ItemFlow
from webant.crawl.link_checks import LinkChecks
from webant.crawl.requests import NUDGE
from webant.crawl.workers.channel import Made
from webant.crawl.workers.fork import Fork
from webant.crawl.workers.team import Team
from webant.errors import Mistake, Trouble
from webant.extensions.verdict import IS_SUMMARY_SHOWN
from webant.extraction.results import Extracted
from webant.job.guards.evidence import looks_blocked
from webant.job.identity import versions_of
from webant.job.inputs.rule_loader import load_rule
from webant.job.run import Run
from webant.job.start import open_run
from webant.language.model import Rule
from webant.middlewares import retry
from webant.middlewares.pace import PaceMiddleware
from webant.pipelines.media import note_files
from webant.reasons import Reason, for_terminal
from webant.store.visits import Again, Outcome, Version, Visit
from webant.values import urls
from webant.values.terminal import printable

logger = logging.getLogger(__name__)
_MOST_IN_PIPELINES = 100
_OF_REQUESTS = (
    signals.request_scheduled,
    signals.request_reached_downloader,
    signals.request_left_downloader,
    signals.response_downloaded,
    signals.response_received,
)


class RuleSpider(BaseSpider):
    """`-a rule=` names the rule, and the other arguments are its params. Its requests come from the scheduler."""

    name = "rule"
    run: Run

    def __init__(self, crawler: Crawler, run: Run, forks: Sequence[Fork]) -> None:
        super().__init__(crawler, run)
        self._forks = forks
        self._link_checks = LinkChecks(crawler, run)
        self._halting: asyncio.Future[None] | None = None
        self._from_workers: deque[tuple[Visit, Made]] = deque()
        """Their visits whose records wait for the pipelines."""
        self._senders: set[asyncio.Future[None]] = set()
        self._is_sender_due = False
        crawler.signals.connect(self._started, signals.engine_started)
        crawler.signals.connect(self._link_checks.idle, signals.spider_idle)
        crawler.signals.connect(run.close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *args: Any, **arguments: Any) -> Spider:  # type: ignore[override]
        if crawler.settings.frozen:
            # `scrapy shell` has built its engine already. It runs no rule, and fetches with the project's settings.
            return Spider.from_crawler(crawler, cls.name)
        try:
            return cls._for_run(crawler, arguments)
        except (Mistake, Trouble) as error:
            if not crawler.settings.getbool(IS_SUMMARY_SHOWN):
                logger.error("%s", printable(for_terminal(error)))
            raise

    @classmethod
    def _for_run(cls, crawler: Crawler, arguments: dict[str, Any]) -> Self:
        components.install_fetching(crawler.settings)
        components.install_running(crawler.settings)
        components.refuse_broken_promises(crawler.settings)
        forks = arguments.get("_forks", ())
        arguments = dict(arguments.get("_arguments", arguments))
        rule = arguments.pop("rule", None)
        if not rule:
            raise Mistake(Reason("run.no_rule"))
        if not isinstance(rule, Rule):
            rule = load_rule(rule, needs_publish=not crawler.settings.getdict("FEEDS"))
        components.check_browser(rule, crawler.settings)
        declared = {param.name for param in rule.params}
        # scrapyd's own arguments begin with _.
        given = {name: str(value) for name, value in arguments.items() if name in declared or not name.startswith("_")}
        return cls(crawler, open_run(rule, given, components.options_of(crawler.settings)), forks)

    def _started(self) -> None:
        """By now, whatever waits for the spider to open has connected its signals."""
        crawler = self.crawler
        self._items = ItemFlow(crawler)
        watches_requests = internals.is_watched(crawler, *_OF_REQUESTS)
        forks = () if watches_requests and not self.run.options.workers else self._forks
        self._team = Team(
            crawler, self.run, forks, needs_fields=self._items.needs_fields, made=self._made, wake=self.wake
        )

    def resting(self, url: str) -> AbstractContextManager[None]:
        return self.run.frontier.resting(url)

    def keep_to_itself(self, origin: str) -> None:
        self.run.frontier.keep_to_itself(origin)

    def limit_reached(self, outcome: Outcome) -> str | None:
        return self.run.frontier.limit_reached(outcome)

    def next_request(self) -> Request | None:
        """That of the next visit that no worker takes. Raises what the store does."""
        if returned := self._team.next_returned():
            request = self.request_of(returned[0])
            request.meta.update(returned[1])
            return request
        while len(self._from_workers) + len(self._senders) < _MOST_IN_PIPELINES and (
            next_visit := self.run.frontier.next_visit()
        ):
            if next_visit.ask.may_act and (next_visit.again or next_visit.recalled):
                self.run.frontier.finish(next_visit, Outcome("skipped", Reason("skip.may_act_unlinked")))
            elif next_visit.again or not self._team.takes(next_visit):
                return self.request_of(next_visit)
        return None

    def request_of(self, visit: Visit) -> Request:
        request = super().request_of(visit)
        if visit.again == Again.SUSPECT:
            self._slow_down(visit)
            request.meta["delay"] = retry.WAITS[0]
        return request

    def _slow_down(self, visit: Visit) -> None:
        if pace := self.crawler.get_downloader_middleware(PaceMiddleware):
            pace.slow_down(urls.origin(visit.ask.url))

    @property
    def has_visits_elsewhere(self) -> bool:
        # A feed reads every attribute of the spider, before the engine has started.
        return hasattr(self, "_team") and (self._team.is_busy or bool(self._senders))

    def tick(self) -> None:
        self._team.tick()

    def wake(self) -> None:
        """An idle engine would look for a request, or for the end of the run, only every five seconds."""
        engine = self.crawler.engine
        is_going = engine.running and self.run.report is None and not self._is_sender_due
        if is_going and not internals.start_next(self.crawler) and not self.run.frontier.under_way:
            engine.crawl(Request(NUDGE))

    def _made(self, visit: Visit, made: Made) -> None:
        """Those that come together share a task, which later ones help out if a pipeline is slow."""
        self._from_workers.append((visit, made))
        if not self._is_sender_due:
            self._is_sender_due = True
            sender = asyncio.ensure_future(self._send_from_workers())
            self._senders.add(sender)
            sender.add_done_callback(self._sent)

    async def _send_from_workers(self) -> None:
        self._is_sender_due = False
        while self._from_workers and self.crawler.engine.running:
            visit, made = self._from_workers.popleft()
            with internals.pipelines_kept_open(self.crawler):
                await self._send(visit, made.outcome, made.extracted, made.versions, None)

    def _sent(self, sender: "asyncio.Future[None]") -> None:
        self._senders.discard(sender)
        self.wake()

    async def deliver(
        self, visit: Visit, outcome: Outcome, extracted: Extracted | None, response: Response | None
    ) -> None:
        await self._send(visit, outcome, extracted, versions_of(extracted) if extracted else [], response)

    async def _send(
        self,
        visit: Visit,
        outcome: Outcome,
        extracted: Extracted | None,
        versions: list[Version],
        response: Response | None,
    ) -> None:
        if extracted and versions:
            try:
                await self._items.send(extracted.records, versions, outcome, outcome.url or visit.ask.url, response)
            except Trouble as trouble:
                self.halt(trouble)
            note_files(outcome)
        self._finish(visit, outcome, extracted)

    def _finish(self, visit: Visit, outcome: Outcome, extracted: Extracted | None) -> None:
        """A visit that failed while the run was being stopped is left unfinished, to be made again on resuming."""
        if self.run.trouble or self.run.report or (outcome.may_pass and not self.crawler.engine.running):
            return
        outcome.may_pass &= self.has_last_round
        if self.run.rule.secrets:
            redact = self.site.secrets.redacted
            outcome.reason = outcome.reason and redact(outcome.reason)
            outcome.problems = [one._replace(message=redact(one.message)) for one in outcome.problems]
        if outcome.state == "suspect" or looks_blocked(visit.profile, outcome.profile):
            self._slow_down(visit)
        try:
            with self.run.folder.explained():
                self.run.frontier.finish(visit, outcome, extracted)
        except Trouble as trouble:
            self.halt(trouble)

    def halt(self, trouble: Trouble) -> None:
        """What is committed stays, and the same command continues from there."""
        if self.run.trouble is None:
            self.run.trouble = Reason.of(trouble)
            closing = self.crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
            self._halting = asyncio.ensure_future(closing)
