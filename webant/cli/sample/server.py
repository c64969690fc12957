"""Serves the sample site on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from jinja2 import Environment

from webant.errors import Mistake
from webant.reasons import Reason

_PER_PAGE = 3


def pages() -> dict[str, bytes]:
    """Every page of the site, by path."""
    here = files("webant.cli.sample")
    teas = json.loads(here.joinpath("teas.json").read_bytes())
    categories = list(dict.fromkeys(tea["category"] for tea in teas))
    template = Environment(autoescape=True).from_string(
        here.joinpath("page.html").read_text(encoding="utf-8"), {"categories": categories}
    )
    site = {"/": template.render(title="The Tea Shelf")}
    for category in categories:
        members = [tea for tea in teas if tea["category"] == category]
        for number, first in enumerate(range(0, len(members), _PER_PAGE), 1):
            following = number + 1 if first + _PER_PAGE < len(members) else None
            path = f"/{category.lower()}/" + f"?page={number}" * (number > 1)
            site[path] = template.render(title=category, listed=members[first : first + _PER_PAGE], next=following)
    for tea in teas:
        day = date.fromisoformat(tea["harvested"])
        site[f"/tea/{tea['sku'].lower()}.html"] = template.render(
            title=tea["name"], tea=tea, harvested=f"{day.day} {day:%B %Y}"
        )
    return {path: text.encode() for path, text in site.items()}


@contextmanager
def serving(port: int = 0) -> Iterator[str]:
    """Yields the site's URL. Port 0 takes any that is free."""
    site = pages()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = site.get(self.path.removesuffix("?page=1"))
            if body is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise Mistake(Reason("cli.port_in_use", port=port, error=error.strerror)) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
