"""The run's side of its workers: which visits they get, and how a host's concurrency is split with them."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from scrapy.crawler import Crawler

from webant.extraction.plan import PagePlan
from webant.job.run import Run
from webant.language.model import Field, Linking, Noting, walk
from webant.middlewares.cookies import CookiesMiddleware
from webant.middlewares.pace import PaceMiddleware
from webant.middlewares.robots import RobotsMiddleware
from webant.store.visits import Visit
from webant.values import urls
from webant.workers.channel import Brief, Channel, Counts, Grant, Made, Returned, framed
from webant.workers.forking import Fork

LARGE_BACKLOG = 100
_LOOK_EVERY = 16
_MOST_QUEUED = 128


@dataclass(eq=False)
class _Worker:
    channel: Channel
    visits: dict[int, Visit] = field(default_factory=dict)
    is_ready: bool = False
    made: int = 0
    """Since the last tick."""
    queued: int = 0
    """How many it may have beyond those that it works on."""


@dataclass
class _Split:
    """An origin that is being shared, or was until its last visit with a worker ends."""

    parts: dict[_Worker, int]
    own: int
    is_open: bool = False
    """Whether the workers have been told. That waits until the run itself has no more in flight than its part."""
    is_ending: bool = False
    abroad: Counter[_Worker] = field(default_factory=Counter)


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
        has_pipelines: bool,
        made: Callable[[Visit, Made], None],
        wake: Callable[[], None],
    ) -> None:
        self._crawler, self._run, self._made, self._wake = crawler, run, made, wake
        self._has_pipelines = has_pipelines
        self._sleeping = [] if run.rule.login else list(forks)[: run.pace.concurrency - 1]
        self._workers: list[_Worker] = []
        self._opening: list[asyncio.Future[None]] = []
        self._pages = {name for name, plan in run.plan.pages.items() if self._may_share(plan)}
        self._splits: dict[str, _Split] = {}
        self._kept: set[str] = set()
        self._offers = 0
        self._returns: Counter[str] = Counter()
        self._width = run.frontier.width
        self.returned: deque[tuple[Visit, float]] = deque()
        """For the run to make itself, each after so many seconds."""

    def _may_share(self, plan: PagePlan) -> bool:
        """Not one that downloads, sends anything but GET, or has to watch the run's limits as it reads."""
        limits = self._run.rule.limits
        if plan.block.fetches and (limits.pages or limits.bytes or limits.errors or limits.seconds):
            return False
        return not any(
            (isinstance(item, Field) and item.downloads)
            or (isinstance(item, Noting) and item.kind == "mirror")
            or (
                plan.block.fetches
                and isinstance(item, Linking)
                and (item.sending.method or item.sending.data or item.sending.body or item.selectors[0].kind == "form")
            )
            for item in walk(plan.page.filters)
        )

    @cached_property
    def _pace(self) -> PaceMiddleware | None:
        return self._crawler.get_downloader_middleware(PaceMiddleware)

    @property
    def is_busy(self) -> bool:
        return bool(self.returned) or any(worker.visits for worker in self._workers)

    def takes(self, visit: Visit) -> bool:
        """Whether a worker has taken the visit."""
        if not (self._workers or self._sleeping) or visit.start or visit.has_failed or visit.page not in self._pages:
            return False
        origin = urls.origin(visit.ask.url)
        split = self._splits.get(origin) or self._split(origin)
        if (
            split is None
            or split.is_ending
            or visit.ask.method != "GET"
            or not (split.is_open or self._open(origin, split))
        ):
            return False
        load, worker = min(
            ((split.abroad[one] / (2 * part + one.queued), one) for one, part in split.parts.items()),
            key=lambda pair: pair[0],
        )
        at_home = len(self._run.frontier.under_way) - 1 - sum(len(one.visits) for one in self._workers)
        if load >= 1 or load > at_home / (2 * split.own):
            return False
        worker.visits[visit.id] = visit
        split.abroad[worker] += 1
        worker.channel.send(visit)
        return True

    def _is_calm(self, origin: str) -> bool:
        if origin in self._kept or self._pace is None or origin.startswith("ftp") or not self._pace.is_calm(origin):
            return False
        cookies = self._crawler.get_downloader_middleware(CookiesMiddleware)
        return not (cookies and cookies.has_any_for(origin))

    def _split(self, origin: str) -> _Split | None:
        self._offers += 1
        if self._sleeping and (self._run.options.workers or self._offers % _LOOK_EVERY == 1) and self._is_calm(origin):
            self._start()
        is_whole = self._workers and all(worker.is_ready for worker in self._workers)
        if not (is_whole and self._is_calm(origin) and self._pace):
            return None
        if any(self._pace.slot_of(other) == self._pace.slot_of(origin) != "" for other in self._splits):
            return None
        concurrency = self._pace.concurrency_of(origin)
        workers = self._workers[: concurrency - 1]
        part, extra = divmod(concurrency, len(workers) + 1)
        parts = {worker: part + (number < extra) for number, worker in enumerate(workers)}
        if not parts:
            return None
        self._pace.keep_to(origin, part)
        self._splits[origin] = _Split(parts, part)
        return self._splits[origin]

    def _start(self) -> None:
        run = self._run
        if run.options.workers or run.frontier.count_waiting() >= LARGE_BACKLOG:
            brief = Brief(
                run.rule.source,
                run.rule.file,
                dict(run.typed),
                run.options,
                run.folder,
                run.stored,
                self._has_pipelines,
                self._crawler.settings.getbool("DOWNLOADER_STATS"),
            )
            for fork in self._sleeping:
                with suppress(OSError):
                    fork.connection.sendall(framed([brief]))
                    worker = _Worker(None)  # type: ignore[arg-type]
                    worker.channel = Channel(partial(self._received, worker), partial(self._lost, worker))
                    self._opening.append(asyncio.ensure_future(worker.channel.open(fork.connection)))
                    self._workers.append(worker)
            self._sleeping = []

    def _open(self, origin: str, split: _Split) -> bool:
        assert self._pace
        robots = self._crawler.get_downloader_middleware(RobotsMiddleware)
        if (
            self._pace.in_flight(origin) > split.own
            or (robots and not robots.knows(origin))
            or not self._is_calm(origin)
        ):
            return False
        boundary = frozenset(self._run.site.boundary.origins)
        for worker, part in split.parts.items():
            worker.channel.send(Grant(origin, part, robots.of(origin) if robots else None, boundary))
            worker.queued = max(worker.queued, part)
        split.is_open = True
        self._widen()
        return True

    def _end(self, origin: str) -> None:
        """The run gets its whole concurrency back when no worker has a visit to the origin."""
        split = self._splits.get(origin)
        if split and not split.is_ending:
            split.is_ending = True
            for worker in split.parts:
                worker.channel.send(Grant(origin, None))
        if split and self._pace and not split.abroad.total():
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
        worker.is_ready = True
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
        assert self._pace
        is_open = origin in self._splits and not self._splits[origin].is_ending
        # Each costs a request made twice, so sharing ends where over one in ten comes back.
        self._returns[origin] += 10 * is_open
        if message.sets_cookies or self._returns[origin] > 50:
            self._kept.add(origin)
        if message.status is not None:
            self._pace.learn(origin, message.status, message.wait)
        if not self._is_calm(origin):
            self._end(origin)
        self.returned.append((visit, 0.0 if message.status is None else 1.0))

    def _lost(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        self.returned.extend((self._release(worker, id)[0], 0.0) for id in list(worker.visits))
        for origin in list(self._splits):
            self._end(origin)
        self._wake()

    def _widen(self) -> None:
        self._run.frontier.width = self._width + sum(worker.queued for worker in self._workers)

    def tick(self) -> None:
        """A worker is kept supplied for as long as the run may be busy with other things, and no longer."""
        for worker in self._workers:
            worker.queued, worker.made = min(max(worker.made // 3, worker.queued // 2), _MOST_QUEUED), 0
        self._widen()
        for origin in [origin for origin in self._splits if not self._is_calm(origin)]:
            self._end(origin)
