from scrapy import Request
from scrapy.http import Response

from webant.crawl.meta import IS_RECENT, KNOWN
from webant.middlewares.base import SiteMiddleware


class ConditionalMiddleware(SiteMiddleware):
    """Asks only whether a document that an earlier run read has changed. One that `revisit` spares is answered here.

    The question is put to the URL that gave the document, and to no other hop of a redirect. A download's
    is not known, so each hop is asked.
    """

    def process_request(self, request: Request) -> Response | None:
        if IS_RECENT in request.meta:
            return Response(request.url, status=304)
        if known := request.meta.get(KNOWN):
            for name, value in (("If-None-Match", known.etag), ("If-Modified-Since", known.modified)):
                request.headers.pop(name, None)
                if value and known.url in (request.url, ""):
                    request.headers[name] = value
        return None
