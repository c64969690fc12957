import asyncio

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler

from webant.extraction.results import Ask
from webant.middlewares.base import SiteMiddleware
from webant.store.visits import Skip
from webant.values import urls
from webant.visiting import IS_ROBOTS, PASSING_STATUSES, Lasting, Skipped, request_for, unread, visitor_of

_AGENT = "webant"
_LARGEST_ROBOTS = 512_000


class PolitenessMiddleware(SiteMiddleware):
    """Sets each host's pace, and refuses what its robots.txt forbids.

    A robots.txt that cannot be had, other than by a 4xx answer, fails every request to its origin.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pace = visitor_of(crawler).pace
        self._obeys = crawler.settings.getbool("ROBOTSTXT_OBEY")
        self._robots: dict[str, asyncio.Future[Protego | Exception | None]] = {}

    async def process_request(self, request: Request) -> None:
        origin = urls.origin(request.url)
        if origin not in self._robots:
            host = urls.host_and_port(origin)[0]
            self.crawler.engine.downloader.per_slot_settings.setdefault(host, {"delay": self._pace.delay(host)})
        if not self._obeys or request.meta.get(IS_ROBOTS) or request.meta.get("dont_obey_robotstxt"):
            return
        if origin not in self._robots:
            self._robots[origin] = asyncio.ensure_future(self._read_robots(origin))
        robots = await self._robots[origin]
        if isinstance(robots, Skipped):
            raise Skipped(robots.skip, request.url)
        if isinstance(robots, Exception):
            raise Lasting(str(robots))
        if robots and not robots.can_fetch(request.url, _AGENT):
            raise Skipped(Skip("robots.txt"), request.url)

    async def _read_robots(self, origin: str) -> Protego | Exception | None:
        request = request_for(Ask(f"{origin}/robots.txt"), None, **{IS_ROBOTS: True})
        try:
            response = await self.crawler.engine.download_async(request)
        except Skipped as skipped:
            return skipped if skipped.url == request.url else None
        except Exception as error:
            return Lasting(str(unread(error, request)))
        if response.status >= 500 or response.status in PASSING_STATUSES:
            return Lasting(f"its robots.txt answers HTTP {response.status}")
        if response.status >= 300:
            return None
        return Protego.parse(response.body[:_LARGEST_ROBOTS].decode("utf-8-sig", "replace"))
