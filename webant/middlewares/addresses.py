import socket

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError

from webant.crawl.downloader.handlers import Kind
from webant.crawl.downloader.resolver import GuardedResolver, Private
from webant.crawl.internals import PinnedNames
from webant.middlewares.base import OtherHandlerMiddleware
from webant.reasons import Reason
from webant.values import urls


class AddressMiddleware(OtherHandlerMiddleware):
    """Refuses a request to a private address, and has the handler connect to the very addresses that were judged.

    So a name cannot change its answer between the check and the connection. Behind a proxy, the proxy connects.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._resolver: GuardedResolver | None = None
        self._names = PinnedNames()

    async def process_request(self, request: Request) -> None:
        if (kind := self.handlers.kind_for(request)) is Kind.OWN:
            return
        resolver = self._resolver = self._resolver or GuardedResolver(self.site.guard)
        host, port = urls.host_and_port(urls.origin(request.url))
        try:
            resolver.judge_literal(host, port)
            if request.meta.get("proxy"):
                await resolver.judge(host, port)
                return
            addresses = [one["host"] for one in await resolver.resolve(host, port, socket.AF_UNSPEC)]
        except Private as private:
            raise private.skipped(request.url) from None
        except OSError as error:
            raise DownloadFailedError(Reason("fetch.unknown_host", host=host)) from error
        self._names.pin(host, port, addresses)
        if kind is Kind.CURL and host not in addresses:
            pinned = f"{host}:{port}:" + ",".join(f"[{one}]" if ":" in one else one for one in addresses)
            options = request.meta.get("impersonate_curl_options", {})
            request.meta["impersonate_curl_options"] = options | {"RESOLVE": [pinned]}
