"""Asks for the addresses of <links> that the crawl has not visited, once it has ended."""

import asyncio
from collections import Counter
from collections.abc import Iterator

from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from webant.crawl.exceptions import FetchFailed
from webant.crawl.fetcher import Fetcher
from webant.crawl.meta import IS_CHECK, IS_DOWNLOAD
from webant.crawl.protocols import visitor_of
from webant.crawl.responses import check_status
from webant.errors import Trouble
from webant.extraction.results import Ask
from webant.job.run import Run
from webant.middlewares import retry
from webant.reasons import Reason
from webant.sitewide.linkcheck.output import LinkCheckOutput, has_answered, verdict_of
from webant.store.checks import Target, Verdict
from webant.store.visits import Outcome, status_of
from webant.values import urls

PATIENCE_SECONDS = 15
_HOSTS_AT_ONCE = 50
_MOST_SILENCES = 3
_SEVERAL_SITES = 3


class LinkChecks:
    """Each answer is stored at once, so a run that is resumed asks only for the rest."""

    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._crawler, self._run = crawler, run
        self._task: asyncio.Future[None] | None = None
        self._is_done = False
        self._witnesses: dict[str, tuple[str, bool]] = {}
        self._silences: Counter[str] = Counter()
        """By origin: the requests in a row that it has not answered, or has asked to wait."""
        self._unanswered: list[tuple[Target, Verdict]] = []
        """On other sites. They are judged last, since the fault may be on this side."""

    def idle(self) -> None:
        """Keeps the run open until all are checked."""
        links = self._run.conclusion.sitewide.get("links")
        if isinstance(links, LinkCheckOutput) and not (self._is_done or self._run.trouble):
            self._run.reached_end = False
            self._task = self._task or asyncio.ensure_future(self._finish(links))
            raise DontCloseSpider

    async def _finish(self, links: LinkCheckOutput) -> None:
        try:
            with self._run.folder.explained():
                await self._check_all(links)
        except Trouble as trouble:
            visitor_of(self._crawler).halt(trouble)
        except _Stopped:
            pass
        except Exception as error:
            visitor_of(self._crawler).halt(Trouble(Reason("links.check_failed", error=repr(error))))
        else:
            self._is_done = self._run.reached_end = True
            await self._crawler.engine.close_spider_async(reason="finished")

    async def _check_all(self, links: LinkCheckOutput) -> None:
        self._run.frontier.commit()
        self._witnesses = links.store.witnesses()
        links.is_outage = links.has_lost_most()
        for origin, (_, has_failures) in self._witnesses.items():
            links.is_outage = links.is_outage or (has_failures and await self._is_down(links, origin))
        if not links.is_outage:
            links.gather()
            origins = links.store.origins()
            await asyncio.gather(*(self._check_origins(links, origins) for _ in range(_HOSTS_AT_ONCE)))
        if not links.is_outage:
            is_offline = await self._is_offline(links)
            for target, verdict in self._unanswered:
                links.store.put(target.request, links.doubted(target, verdict) if is_offline else verdict)

    async def _is_offline(self, links: LinkCheckOutput) -> bool:
        """Whether several other sites were silent, and none is known to answer now."""
        if len({urls.origin(target.url) for target, _ in self._unanswered}) < _SEVERAL_SITES:
            return False
        return not (links.answering and has_answered(await self._check(links, links.answering, None)))

    async def _is_down(self, links: LinkCheckOutput, origin: str) -> bool:
        """Whether a page that the run has read fails now."""
        return origin in self._witnesses and _is_failure(await self._check(links, self._witnesses[origin][0], None))

    async def _check_origins(self, links: LinkCheckOutput, origins: Iterator[str]) -> None:
        for origin in origins:
            await asyncio.gather(*(self._check_origin(links, origin) for _ in range(self._run.pace.concurrency)))
            del self._silences[origin]

    async def _check_origin(self, links: LinkCheckOutput, origin: str) -> None:
        while not links.is_outage and (target := links.store.take(origin)):
            while self._is_running() and self._run.wish() == "pause":
                await asyncio.sleep(0.25)
            most = self._run.rule.limits.seconds
            if most and self._run.frontier.seconds >= most:
                verdict = Verdict("unchecked", Reason("limit.seconds"))
            elif self._silences[origin] >= _MOST_SILENCES:
                verdict = Verdict("unchecked", Reason("unasked.host_silent"))
            else:
                verdict = await self._check(links, target.url, target.page)
                links.note_answer(target.url, verdict)
                is_silent = verdict.state == "broken" and not has_answered(verdict)
                if is_silent and not self._run.site.boundary.names(target.url):
                    self._unanswered.append((target, verdict))
                    continue
                if _is_failure(verdict) and await self._is_down(links, origin):
                    links.is_outage = True
                    return
            links.store.put(target.request, verdict)

    def _is_running(self) -> bool:
        """Raises _Stopped if not, since a request that was cut off says nothing about its link."""
        run = self._run
        if run.report or run.trouble or not self._crawler.engine.running or run.wish() == "stop":
            raise _Stopped
        return True

    async def _check(self, links: LinkCheckOutput, url: str, page: str | None) -> Verdict:
        """Servers get HEAD wrong in many ways, so only a GET can find a link broken."""
        site, origin = self._run.site, urls.origin(url)
        is_inside = site.boundary.contains(url)
        meta: dict[str, object] = {IS_CHECK: True, **({IS_DOWNLOAD: True} if links.is_external else {})}
        if not site.boundary.names(url):
            meta |= {"download_timeout": PATIENCE_SECONDS, "dont_merge_cookies": True}
        meta |= {"retry_times": len(retry.WAITS) - 1, "max_retry_times": len(retry.WAITS)}
        outcome = Outcome("failed")
        if url.startswith(urls.WEB):
            outcome = await self._ask(Ask(url, "HEAD"), page, meta | {"dont_retry": True})
        if outcome.state not in ("read", "skipped"):
            outcome = await self._ask(Ask(url), page, meta)
        reason, status = outcome.reason, status_of(outcome.reason)
        is_silent = status == 429 or (outcome.may_pass and status is None)
        self._silences[origin] = self._silences[origin] + 1 if is_silent else 0
        return verdict_of(outcome.state, reason and site.secrets.redacted(reason), is_inside=is_inside)

    async def _ask(self, ask: Ask, page: str | None, meta: dict[str, object]) -> Outcome:
        outcome = Outcome()
        try:
            check_status(await Fetcher(self._crawler, Outcome(), meta).download(ask, page, None))
        except FetchFailed as unread:
            outcome = unread.outcome
        self._is_running()
        return outcome


def _is_failure(verdict: Verdict) -> bool:
    return verdict.state == "broken" and not 400 <= (status_of(verdict.reason) or 0) < 500


class _Stopped(Exception):
    pass
