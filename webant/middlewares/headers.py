from scrapy import Request

from webant.middlewares.base import SiteMiddleware
from webant.visiting import ASK, LEFT_ORIGIN


class HeadersMiddleware(SiteMiddleware):
    """Adds the rule's <header>s to requests inside the boundary. A request's own header of that name wins.

    A Cookie header joins the cookies that the site has set, which win over it.
    """

    def process_request(self, request: Request) -> None:
        ask = request.meta.get(ASK)
        if not (self.site.headers or (ask and ask.headers)):
            return
        headers = {name.lower(): value for name, value in self.site.headers if self.site.boundary.contains(request.url)}
        if ask and not request.meta.get(LEFT_ORIGIN):
            headers |= {name.lower(): value for name, value in ask.headers}
        if not request.body:
            headers.pop("content-type", None)
        if "cookie" in headers:
            from_site = (request.headers.get(b"Cookie") or b"").decode(errors="replace")
            pairs = filter(None, map(str.strip, f"{headers['cookie']};{from_site}".split(";")))
            headers["cookie"] = "; ".join({pair.partition("=")[0]: pair for pair in pairs}.values())
        request.headers.update(headers)
