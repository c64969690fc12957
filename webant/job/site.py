"""Where a run may go, and what it sends there: the rule with its params filled in."""

import re
from collections import Counter
from fnmatch import translate
from hashlib import blake2b
from urllib.parse import unquote

from webant.errors import Unreadable
from webant.extraction.asking import render_headers
from webant.extraction.plan import Plan
from webant.extraction.results import Ask
from webant.job.addresses import AddressGuard
from webant.job.boundary import Boundary
from webant.language.checks import url_problem
from webant.language.faults import Fault, FaultyRule
from webant.language.patterns import compile_regex
from webant.language.templates import Template
from webant.store.visits import Skip
from webant.values import urls
from webant.values.codec import Value, pack, text_of

OUTSIDE = "outside the boundary"
LONGEST_URL = 8000
_TRAP_REPEATS = 4


class Site:
    def __init__(self, plan: Plan, guard: AddressGuard) -> None:
        rule = self._rule = plan.rule
        self.guard = guard
        self._names = plan.names
        prefixes = []
        for prefix in rule.boundary:
            if written := self._filled(prefix.url, prefix.line):
                if problem := url_problem(written):
                    raise FaultyRule(rule.file, [Fault(prefix.line, problem)])
                prefixes.append(urls.absolute(written) or "")
        self.boundary = Boundary(prefixes)
        self.outside = Skip(OUTSIDE, rule.boundary[0].line if rule.boundary else None)
        self._stop_texts = [
            (text, stop.line) for stop in rule.stops if stop.text and (text := self._filled(stop.text, stop.line))
        ]
        self._stop_patterns = [(compile_regex(stop.regex), stop.line) for stop in rule.stops if stop.regex]
        for header in rule.headers:
            self._filled(header.value, header.line)
        self.headers = render_headers(rule.headers, plan.names)
        self._ignored = re.compile("|".join(map(translate, rule.ignored)), re.IGNORECASE) if rule.ignored else None
        self._codec = plan.codec

    def _filled(self, template: Template, line: int) -> str:
        try:
            return text_of(template.value(self._names))
        except Unreadable as error:
            raise FaultyRule(self._rule.file, [Fault(line, str(error))]) from error

    def stopped(self, url: str) -> Skip | None:
        """The stop-list sees a URL both as it is sent and as people read it."""
        if not (self._stop_texts or self._stop_patterns):
            return None
        for spelling in {url, unquote(url), unquote(url, self._codec)} if "%" in url else (url,):
            for text, line in self._stop_texts:
                if text in spelling:
                    return Skip("stop-list", line)
            for pattern, line in self._stop_patterns:
                try:
                    if pattern.occurs_in(spelling):
                        return Skip("stop-list", line)
                except Unreadable:
                    return Skip("the stop-list's regex took too long", line)
        return None

    def refusal(self, url: str) -> Skip | None:
        """Why a link is not to be requested."""
        if not self.boundary.contains(url):
            return self.outside
        return self.stopped(url) or trap(url)

    def request_key(self, ask: Ask) -> int:
        url = urls.comparable(ask.url, self._ignored)
        return _hash(repr((url, *ask[1:])).encode() if ask != Ask(ask.url) else url.encode())


def visit_key(request: int, page: str, values: Value) -> int:
    return _hash(f"{request} {page} ".encode() + (pack(values) if values else b""))


def _hash(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def trap(url: str) -> Skip | None:
    """Whether the URL has grown by repeating itself, as a relative link on a catch-all page makes it."""
    if len(url) > LONGEST_URL:
        return Skip(f"over {LONGEST_URL:,} characters long")
    _, path, query = urls.split(url)
    if path.count("/") >= _TRAP_REPEATS:
        # Numbers repeat in real paths: /list/0/0/0/0/1 is a filter with four choices left open.
        pieces = Counter(piece for piece in path.split("/") if piece)
        if any(count >= (_TRAP_REPEATS * 4 if piece.isdigit() else _TRAP_REPEATS) for piece, count in pieces.items()):
            return Skip("a trap: its path repeats itself")
    pairs = re.findall(r"[^&;?]+", query)
    if len(pairs) >= _TRAP_REPEATS and max(Counter(pairs).values()) >= _TRAP_REPEATS:
        return Skip("a trap: its query repeats itself")
    return None
