"""Takes a page through its wait, its scrolling and its clicks."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from webant.crawl.exceptions import FetchFailed
from webant.crawl.rendering.options import RenderOptions
from webant.crawl.rendering.parts import REMEDY, Parts, about
from webant.crawl.rendering.tab import Tab
from webant.crawl.rendering.traffic import Traffic
from webant.errors import quoted
from webant.extraction.page_states import Change
from webant.language.css import compile_css
from webant.language.render import Rendering
from webant.reasons import Reason

Look = Callable[[str, str], Awaitable[Change]]
"""Takes the page's markup and URL as they are now. Raises Capped."""

# The seconds that are waited in any case, and those of the longest timer that is waited for.
_BRIEFLY, _USUALLY, _PATIENTLY = (0.03, 0.3), (0.03, 3.0), (0.5, 10.0)
_MOST_FRUITLESS = 3
"""Steps in a row that change the page's text and none of its rows, as any step does beside a clock."""
_MOST_FRUITLESS_ENDS = 20
"""Times in a row that a page may grow at its end by something other than rows."""


class Capped(Exception):
    """The page is read as far as it has come."""


class Driver:
    def __init__(
        self, tab: Tab, traffic: Traffic, parts: Parts, rendering: Rendering, options: RenderOptions, look: Look
    ) -> None:
        self._tab, self._traffic, self._parts = tab, traffic, parts
        self._rendering, self._options, self._look = rendering, options, look
        self._steps = 0
        self._has_looked = False
        self._clock, self._ticked = 0.0, time.monotonic()
        self._due = options.wait
        """When the tab must have answered."""

    def tick(self) -> None:
        """The page's time stands still while its requests wait for their turn. Raises FetchFailed if the page hangs."""
        now = time.monotonic()
        self._clock += 0 if self._parts.are_queued else now - self._ticked
        self._ticked = now
        if self._clock > self._due:
            raise FetchFailed("failed", Reason("render.hangs", patience=self._patience))

    @property
    def _patience(self) -> Reason:
        return Reason("render.patience", wait=self._options.wait)

    async def _call(self, function: str, *arguments: object, takes: float = 0) -> object:
        self._due = self._clock + takes + self._options.wait
        result = await self._tab.call(function, *arguments)
        self._due = math.inf
        return result

    async def drive(self, route: str) -> None:
        """Raises FetchFailed."""
        rendering = self._rendering
        await self._tab.go(self._traffic.landed + route)
        self._due = math.inf
        try:
            if rendering.wait:
                await self._wait_for(rendering.wait)
            await self._settle(*(_BRIEFLY if rendering.wait else _USUALLY))
            await self._change()
            await self._scroll()
            if rendering.click:
                await self._click(rendering.click)
        except Capped as cap:
            if not self._has_looked:
                raise FetchFailed("failed", Reason.of(cap)) from None
            self._parts.note("partial", Reason("render.kept_so_far", cap=cap))

    async def _wait_for(self, css: str) -> None:
        since, events = self._clock, 0
        while not await self._call("has", _query(css)):
            self._check_time()
            if events != self._traffic.events and self._clock < 2 * self._options.wait:
                since, events = self._clock, self._traffic.events
            if self._clock - since > self._options.wait:
                unmet = Reason("render.wait_unmet", css=quoted(css), patience=self._patience)
                lacks = [message for _, message in list(self._parts.faults)[:1]]
                raise FetchFailed("failed", Reason.joined([unmet, *lacks], "; "))
            await asyncio.sleep(0.03)

    async def _scroll(self) -> None:
        tries = ends = 0
        while self._rendering.scroll and tries < _MOST_FRUITLESS and ends < _MOST_FRUITLESS_ENDS:
            self._traffic.begin_step()
            place = await self._call("scroll", takes=2)
            change = await self._outcome(is_final=place == "still")
            if change is Change.ROWS:
                tries = ends = 0
                self._count_step(place != "midway")
            elif place == "still":
                tries += _MOST_FRUITLESS if change is Change.NONE else 1
            elif place == "end":
                ends += 1

    async def _click(self, css: str) -> None:
        fruitless = 0
        while fruitless < _MOST_FRUITLESS:
            self._traffic.begin_step()
            landed, events = self._traffic.landed, self._traffic.events
            has_others = await self._call("click", _query(css))
            change = await self._outcome(is_final=not has_others)
            is_gone = has_others is None and (landed, events) == (self._traffic.landed, self._traffic.events)
            if is_gone and not self._steps and not await self._call("has", _query(css)):
                self._parts.note("skipped", Reason("render.click_unmet", css=quoted(css)))
            if change is Change.NONE and not has_others:
                return
            fruitless = 0 if change is Change.ROWS or has_others else fruitless + 1
            self._count_step(True)
            await self._scroll()

    def _count_step(self, counts: bool) -> None:
        self._steps += counts
        if self._steps >= self._options.steps:
            raise Capped(Reason("render.too_many_steps", steps=self._steps))

    async def _outcome(self, *, is_final: bool) -> Change:
        """Of a step. One that would be the last if it gave nothing gets a longer wait."""
        await self._settle(*_USUALLY)
        change = await self._change()
        if is_final and change is not Change.ROWS:
            await self._settle(*_PATIENTLY)
            change = max(change, await self._change())
        return change

    async def _settle(self, least: float, longest: float) -> None:
        """Until no request is under way, no timer is due and the page has stopped changing."""
        traffic, began = self._traffic, self._clock
        while True:
            await self._answers()
            events, left = traffic.events, max(longest + 1 - (self._clock - began), 2 * least)
            is_loaded = await self._call("calm", 1000 * least, 1000 * longest, 1000 * left, takes=left)
            if is_loaded and traffic.is_idle and events == traffic.events:
                return
            if events != traffic.events:
                began = max(began, self._clock - longest)
            await asyncio.sleep(0.005)

    async def _answers(self) -> None:
        traffic, since, events = self._traffic, self._clock, self._traffic.events
        self._check_time()
        while not traffic.is_idle:
            self._check_time()
            if events != traffic.events:
                since, events = self._clock, traffic.events
            if self._clock - since > self._options.wait:
                for url in traffic.awaited.values():
                    self._parts.note(
                        "partial", about(url, Reason("render.no_answer", patience=self._patience, remedy=REMEDY))
                    )
                traffic.give_up()
            await asyncio.sleep(0.005)

    def _check_time(self) -> None:
        if self._clock > self._options.seconds:
            raise Capped(Reason("render.too_slow", seconds=self._options.seconds))

    async def _change(self) -> Change:
        while True:
            match await self._call("state", self._options.size):
                case [str(markup), str(url)]:
                    change = await self._look(markup, url)
                    self._has_looked = True
                    return change
                case [None, _]:
                    raise too_large(self._options.size)
            await self._settle(*_BRIEFLY)


def too_large(size: int) -> Capped:
    return Capped(Reason("render.too_large", size=size))


def _query(css: str) -> tuple[object, ...]:
    compiled = compile_css(css)
    return compiled.query, compiled.contains
