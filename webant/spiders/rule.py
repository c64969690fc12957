"""The one spider: it does what a rule says."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from webant.crawl import components
from webant.crawl.base_spider import BaseSpider
from webant.crawl.link_checks import LinkChecks
from webant.crawl.requests import NUDGE
from webant.crawl.workers.channel import Made
from webant.crawl.workers.fork import Fork
from webant.crawl.workers.team import Team
from webant.errors import Mistake, Trouble
from webant.extraction.results import Extracted
from webant.items import Conveyor, is_watched
from webant.job.guards.evidence import looks_blocked
from webant.job.identity import take_records
from webant.job.inputs.rule_loader import load_rule
from webant.job.run import Run
from webant.job.start import open_run
from webant.language.model import Rule
from webant.middlewares import retry
from webant.middlewares.pace import PaceMiddleware
from webant.store.visits import Again, Outcome, Visit
from webant.values import urls

_MOST_CARRIED = 100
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
        self._conveyor, self._checker = Conveyor(crawler), LinkChecks(crawler, run)
        self._halting: asyncio.Future[None] | None = None
        self._carrying = 0
        crawler.signals.connect(self._started, signals.engine_started)
        crawler.signals.connect(self._checker.idle, signals.spider_idle)
        crawler.signals.connect(run.close, signals.engine_stopped)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        components.install_fetching(settings)
        components.install_running(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *args: Any, **arguments: Any) -> Self:  # type: ignore[override]
        forks = arguments.get("_forks", ())
        arguments = dict(arguments.get("_arguments", arguments))
        rule = arguments.pop("rule", None)
        if not rule:
            raise Mistake("no rule is named; add -a rule=site.xml")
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
        self._has_pipelines = self._conveyor.is_needed()
        self._sifts = self.run.publisher.is_live and not self._has_pipelines
        watches_requests = is_watched(crawler, *_OF_REQUESTS)
        forks = () if watches_requests and not self.run.options.workers else self._forks
        self._team = Team(crawler, self.run, forks, has_pipelines=self._has_pipelines, made=self._made, wake=self.wake)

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
        while self._carrying < _MOST_CARRIED and (next_visit := self.run.frontier.next_visit()):
            if next_visit.ask.may_act and (next_visit.again or next_visit.recalled):
                self.run.frontier.finish(next_visit, Outcome("skipped", "it may act, and no page leads to it now"))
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
        return hasattr(self, "_team") and (self._team.is_busy or bool(self._carrying))

    def tick(self) -> None:
        self._team.tick()

    def wake(self) -> None:
        """An idle engine would look for a request, or for the end of the run, only every five seconds."""
        engine = self.crawler.engine
        if engine.running and self.run.report is None:
            scheduler = engine.scheduler
            assert scheduler is not None
            if not (engine.paused or engine.needs_backout()) and (request := scheduler.next_request()):
                engine.crawl(request)
            elif not self.run.frontier.under_way:
                engine.crawl(Request(NUDGE))

    def _made(self, visit: Visit, made: Made) -> None:
        engine = self.crawler.engine
        if not (self._has_pipelines and made.extracted and made.extracted.records):
            self.crawler.stats.inc_value("item_scraped_count", made.records)
            self._finish(visit, made.outcome, made.extracted)
        elif engine.running:
            # A stop waits for what the scraper has. As a failure, it passes by the middlewares that expect a response.
            self._carrying += 1
            request = Request(NUDGE, errback=lambda _: self._carry(visit, made))
            engine.scraper.enqueue_scrape(Failure(Exception()), request).addBoth(self._carried)  # type: ignore[no-untyped-call]

    async def _carry(self, visit: Visit, made: Made) -> None:
        request = Request(made.outcome.url or visit.ask.url)
        await self.deliver(visit, made.outcome, made.extracted, Response(request.url, request=request))

    def _carried(self, _: object) -> None:
        self._carrying -= 1
        self.wake()

    async def deliver(
        self, visit: Visit, outcome: Outcome, extracted: Extracted | None, response: Response | None
    ) -> None:
        if extracted and response and self._has_pipelines:
            await self._conveyor.carry(extracted, response, outcome)
        elif extracted:
            self.crawler.stats.inc_value("item_scraped_count", take_records(extracted, outcome))
        self._finish(visit, outcome, extracted)

    def _finish(self, visit: Visit, outcome: Outcome, extracted: Extracted | None) -> None:
        """A visit that failed while the run was being stopped is left unfinished, to be made again on resuming."""
        if self.run.trouble or self.run.report or (outcome.may_pass and not self.crawler.engine.running):
            return
        if self.run.rule.secrets:
            redact = self.site.secrets.redact
            outcome.reason = outcome.reason and redact(outcome.reason)
            outcome.problems = [one._replace(message=redact(one.message)) for one in outcome.problems]
        if outcome.state == "suspect" or looks_blocked(visit.profile, outcome.profile):
            self._slow_down(visit)
        try:
            with self.run.folder.explained():
                if self._sifts:
                    self._drop_duplicates(outcome)
                self.run.frontier.finish(visit, outcome, extracted)
        except Trouble as trouble:
            self.halt(trouble)

    def _drop_duplicates(self, outcome: Outcome) -> None:
        """Otherwise rivals for one key take turns in a table that fills as the run goes."""
        versions, outcome.versions = outcome.versions, []
        for version in versions:
            if not self.run.is_duplicate(version.digest):
                self.run.keep(version)
                outcome.versions.append(version)

    def halt(self, trouble: Trouble) -> None:
        """What is committed stays, and the same command continues from there."""
        if self.run.trouble is None:
            self.run.trouble = str(trouble)
            closing = self.crawler.engine.close_spider_async(reason="trouble", mode="fast", error=True)
            self._halting = asyncio.ensure_future(closing)
