"""The run's side of its workers: which visits they get, and how a host's concurrency is split with them."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from scrapy.crawler import Crawler

from webant.crawl.workers.channel import Brief, Channel, Counts, Grant, Inside, Made, Returned
from webant.crawl.workers.fork import Fork
from webant.crawl.workers.pages import has_running_limits, shared_pages
from webant.job.frontier.queue import BATCH_SECONDS
from webant.job.run import Run
from webant.middlewares.cookies import CookiesMiddleware
from webant.middlewares.pace import PaceMiddleware
from webant.middlewares.retry import too_long
from webant.middlewares.robots import RobotsMiddleware
from webant.store.visits import Outcome, Visit
from webant.values import urls

LARGE_BACKLOG = 100
SILENT_SECONDS = 15
"""After this long without a word, a worker is taken to hang. Its visits cost the run only the time to make them."""
_LOOK_EVERY = 16
_MOST_QUEUED = 128
_MOST_IDLE_TICKS = 5


class _Worker:
    def __init__(self, fork: Fork, received: Callable[..., None], lost: Callable[..., None]) -> None:
        self.fork = fork
        self.channel = Channel(partial(received, self), partial(lost, self))
        self._opening = asyncio.ensure_future(self.channel.open(fork.connection))
        self.visits: dict[int, Visit] = {}
        self.is_ready = False
        self.made = 0
        """Since the last tick."""
        self.queued = 0
        """How many it may have beyond those that it works on."""
        self.silent_ticks = 0


@dataclass
class _Split:
    """An origin that is being shared, or was until its last visit with a worker ends."""

    parts: dict[_Worker, int]
    own: int
    is_open: bool = False
    """Whether the workers have been told. That waits until the run itself has no more in flight than its part."""
    is_ending: bool = False
    abroad: Counter[_Worker] = field(default_factory=Counter)
    idle_ticks: int = 0


class Team:
    """Only an origin that has no delay, sets no cookies and is answering well is shared.

    `made` is told of each finished visit, and `wake` when there may be room for more.
    """

    def __init__(
        self,
        crawler: Crawler,
        run: Run,
        forks: Sequence[Fork],
        *,
        needs_fields: bool,
        made: Callable[[Visit, Made], None],
        wake: Callable[[], None],
    ) -> None:
        self._crawler, self._run, self._made, self._wake = crawler, run, made, wake
        self._needs_fields = needs_fields
        self._cookies = crawler.get_downloader_middleware(CookiesMiddleware)
        self._robots = crawler.get_downloader_middleware(RobotsMiddleware)
        pace = crawler.get_downloader_middleware(PaceMiddleware)
        self._sleeping: Sequence[Fork] = ()
        if pace and not run.rule.login:
            self._pace, self._sleeping = pace, forks[: run.pace.concurrency - 1]
        self._workers: list[_Worker] = []
        self._pages = shared_pages(run.plan)
        # What is queued would still be asked for after a limit is reached.
        self._most_queued = 0 if has_running_limits(run.plan) else _MOST_QUEUED
        self._splits: dict[str, _Split] = {}
        self._kept: set[str] = set()
        self._inside: set[str] = set()
        """As much of the boundary as the workers know."""
        self._offers = 0
        self._returns: Counter[str] = Counter()
        self._width = run.frontier.width
        self._returned: deque[tuple[Visit, dict[str, float]]] = deque()
        self._remade: set[int] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._returned) or any(worker.visits for worker in self._workers)

    def next_returned(self) -> tuple[Visit, dict[str, float]] | None:
        """A visit for the run to make itself, with its request's meta. A few at a time, as new ones are."""
        if not self._returned:
            return None
        self._remade &= self._run.frontier.under_way.keys()
        if len(self._remade) >= self._width:
            return None
        self._remade.add(self._returned[0][0].id)
        return self._returned.popleft()

    def takes(self, visit: Visit) -> bool:
        """Whether a worker has taken the visit."""
        if not (self._workers or self._sleeping) or visit.page not in self._pages:
            return False
        if visit.start or visit.has_failed or visit.ask.method != "GET":
            return False
        origin = urls.origin(visit.ask.url)
        if not self._is_calm(origin):
            self._end(origin)
            return False
        split = self._splits.get(origin) or self._split(origin)
        if split is None or split.is_ending or not (split.is_open or self._open(origin, split)):
            return False
        load, worker = min(
            ((split.abroad[one] / (2 * part + one.queued), one) for one, part in split.parts.items()),
            key=lambda pair: pair[0],
        )
        at_home = len(self._run.frontier.under_way) - 1 - sum(len(one.visits) for one in self._workers)
        if load >= 1 or load > at_home / (2 * split.own):
            return False
        if len(self._inside) < len(self._run.site.boundary.origins):
            self._tell_boundary()
        worker.visits[visit.id] = visit
        split.abroad[worker] += 1
        split.idle_ticks = 0
        worker.channel.send(visit)
        return True

    def _is_calm(self, origin: str) -> bool:
        has_cookies = self._cookies and self._cookies.has_any_for(origin)
        return not (has_cookies or origin in self._kept or origin.startswith("ftp")) and self._pace.is_calm(origin)

    def _tell_boundary(self) -> None:
        news = Inside(self._run.site.boundary.origins - self._inside)
        self._inside |= news.origins
        for worker in self._workers:
            worker.channel.send(news)

    def _split(self, origin: str) -> _Split | None:
        if self._sleeping and self._would_help():
            self._start()
        slot = urls.server(origin)
        if not all(worker.is_ready for worker in self._workers):
            return None
        if slot and any(urls.server(other) == slot for other in self._splits):
            return None
        concurrency = self._pace.concurrency_of(origin)
        workers = self._workers[: concurrency - 1]
        if not workers:
            return None
        part, extra = divmod(concurrency, len(workers) + 1)
        self._pace.keep_to(origin, part)
        self._splits[origin] = _Split({one: part + (number < extra) for number, one in enumerate(workers)}, part)
        return self._splits[origin]

    def _would_help(self) -> bool:
        self._offers += 1
        return bool(self._run.options.workers) or (
            self._offers % _LOOK_EVERY == 1 and self._run.frontier.count_waiting() >= LARGE_BACKLOG
        )

    def _start(self) -> None:
        run, has_stats = self._run, self._crawler.settings.getbool("DOWNLOADER_STATS")
        rule, typed = run.rule, dict(run.typed)
        brief = Brief(rule.source, rule.file, typed, run.options, run.folder, run.stored, has_stats, self._needs_fields)
        self._workers = [_Worker(fork, self._received, self._lost) for fork in self._sleeping]
        self._sleeping = ()
        for worker in self._workers:
            worker.channel.send(brief)

    def _open(self, origin: str, split: _Split) -> bool:
        robots = self._robots
        if self._pace.in_flight(origin) > split.own or (robots and not robots.knows(origin)):
            return False
        for worker, part in split.parts.items():
            worker.channel.send(Grant(origin, part, robots.of(origin) if robots else None))
            worker.queued = min(max(worker.queued, part), self._most_queued)
        split.is_open = True
        self._widen()
        return True

    def _end(self, origin: str) -> None:
        """The run gets its whole concurrency back when no worker has a visit to the origin."""
        if split := self._splits.get(origin):
            for worker in () if split.is_ending else split.parts:
                worker.channel.send(Grant(origin, None))
            split.is_ending = True
            if not split.abroad.total():
                del self._splits[origin]
                self._pace.keep_to(origin, None)

    def _release(self, worker: _Worker, id: int) -> tuple[Visit, str]:
        visit = worker.visits.pop(id)
        origin = urls.origin(visit.ask.url)
        self._splits[origin].abroad[worker] -= 1
        if self._splits[origin].is_ending:
            self._end(origin)
        return visit, origin

    def _received(self, worker: _Worker, messages: list[Made | Returned | Counts]) -> None:
        worker.is_ready, worker.silent_ticks = True, 0
        for message in messages if self._run.report is None else ():
            if isinstance(message, Made):
                visit, origin = self._release(worker, message.visit)
                worker.made += 1
                self._returns[origin] = max(self._returns[origin] - 1, 0)
                self._crawler.stats.inc_value("webant/visits_by_workers")
                self._made(visit, message)
            elif isinstance(message, Returned):
                self._take_back(*self._release(worker, message.visit), message)
            else:
                for name, more in message.more.items():
                    self._crawler.stats.inc_value(name, more)
        self._wake()

    def _take_back(self, visit: Visit, origin: str, message: Returned) -> None:
        is_open = origin in self._splits and not self._splits[origin].is_ending
        # Each costs a request made twice, so sharing ends where over one in ten comes back.
        self._returns[origin] += 10 * is_open
        if message.sets_cookies or self._returns[origin] > 50:
            self._kept.add(origin)
        if fault := message.fault:
            self._pace.learn(fault.origin, fault.status, fault.wait)
        if not self._is_calm(origin):
            self._end(origin)
        if not fault:
            self._returned.append((visit, {}))
        elif fault.is_of_visit and (reason := too_long(fault.status, fault.wait)):
            self._pace.keep_away(visit.ask.url, fault.wait)
            self._made(visit, Made(visit.id, Outcome("failed", reason), None, []))
        else:
            self._returned.append((visit, fault.next_try()))

    def _lost(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        self._returned.extend((self._release(worker, id)[0], {}) for id in list(worker.visits))
        for origin in list(self._splits):
            self._end(origin)
        self._wake()

    def _widen(self) -> None:
        self._run.frontier.width = self._width + sum(worker.queued for worker in self._workers)

    def tick(self) -> None:
        """Time is counted in ticks, so that a run that was itself held up blames no worker."""
        for worker in self._workers:
            # It is kept supplied for as long as the run may be busy with other things, and no longer.
            worker.queued, worker.made = min(max(worker.made // 3, worker.queued // 2), self._most_queued), 0
            worker.silent_ticks += 1
            if worker.silent_ticks * BATCH_SECONDS > SILENT_SECONDS:
                worker.fork.kill()
        self._widen()
        for origin, split in list(self._splits.items()):
            split.idle_ticks += not split.abroad.total()
            if split.idle_ticks > _MOST_IDLE_TICKS or not self._is_calm(origin):
                self._end(origin)
