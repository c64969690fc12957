"""Turns what `start`, `follow`, `open` and `more` matched into requests."""

from selectolax.lexbor import LexborNode

from webant.errors import Unreadable, quoted
from webant.extraction.css import css_nodes
from webant.extraction.documents import Document
from webant.extraction.fields import Sheet
from webant.extraction.forms import read_form
from webant.extraction.links import addresses_of, links_in, refresh_of
from webant.extraction.marks import is_marked, is_marked_form
from webant.extraction.nodes import Match, XmlNode
from webant.extraction.results import Ask
from webant.extraction.selection import Selection
from webant.extraction.tokens import FORM_TYPE, is_token, may_be_token, pairs_of
from webant.language.css import compile_css
from webant.language.model import Linking, Pair, Sending
from webant.language.patterns import compile_regex
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import Names, text_of

SEAL = "__seal"
"""Among the names: a function from an origin to what stands for each secret in a request to it."""
Pairs = list[tuple[str, str | None]]
_Filled = tuple[tuple[str, str], ...]


def render_pairs(pairs: tuple[Pair, ...], names: Names) -> Pairs:
    """A list gives its name once for each member."""
    rendered: Pairs = []
    for pair in pairs:
        value = pair.value.value(names)
        members = value or [None] if isinstance(value, list) else [value]
        rendered += ((pair.name, None if member is None else text_of(member)) for member in members)
    return rendered


def render_headers(pairs: tuple[Pair, ...], names: Names) -> tuple[tuple[str, str], ...]:
    """Line breaks become spaces, so that collected text cannot add a header."""
    return tuple((name, " ".join(value.split())) for name, value in render_pairs(pairs, names) if value is not None)


def make_ask(url: str, sending: Sending, names: Names, encoding: str, form: tuple[str, Pairs] | None = None) -> Ask:
    """The request for a fetchable URL. `form` is the method and the values of a form that it submits."""
    if not (form or sending.method or sending.pairs):
        return Ask(url, may_act=True) if sending.may_act else Ask(url)
    if seal := names.get(SEAL):
        names = {**names, **seal(urls.origin(url))}
    method, values = form or ("POST" if sending.data or sending.body else "GET", [])
    method = sending.method or method
    data = render_pairs(sending.data, names)
    overridden = {name for name, _ in data}
    values = [pair for pair in values if pair[0] not in overridden] + data
    headers = render_headers(sending.headers, names)
    body, content_type = b"", None
    if sending.body:
        charset = sending.body.name.partition("charset=")[2].strip(' "')
        text = text_of(sending.body.value.value(names, charset or encoding))
        try:
            body, content_type = text.encode(charset or "utf-8"), sending.body.name
        except (LookupError, UnicodeError) as error:
            raise Unreadable(Reason("extraction.body_charset", charset=charset)) from error
    elif method in ("GET", "HEAD"):
        url = urls.with_query(url.partition("?")[0] if form else url, values, encoding) if form or values else url
    elif form or values:
        given = [(name, value) for name, value in values if value is not None]
        body, content_type = urls.form_encoded(given, encoding).encode(), FORM_TYPE
    if content_type and not any(name.lower() == "content-type" for name, _ in headers):
        headers += (("Content-Type", content_type),)
    if sending.queries:
        url = urls.with_query(url, render_pairs(sending.queries, names), encoding)
    return Ask(url, method, body, headers, sending.may_act)


def submit(form: Match, sending: Sending, document: Document, names: Names, filled: _Filled = ()) -> Ask | None:
    """The request that a browser sends for this form, or for the form around this element.

    A script that has `filled` in some values sends it as a postback does, without pressing a button.
    """
    clicked = {pair.name for pair in sending.data} | ({"__EVENTTARGET"} if filled else set())
    if not isinstance(form, LexborNode) or (submitted := read_form(form, clicked)) is None:
        return None
    action, method, values = submitted
    values = [*(pair for pair in values if pair[0] not in dict(filled)), *filled]
    url = urls.fetchable(document.resolve(action) if action else document.url)
    if url is None:
        return None
    ask = make_ask(url, sending, names, document.encoding, (method, list(values)))
    has_tokens = any(map(may_be_token, pairs_of(ask)))
    return ask._replace(is_marked=is_marked_form(form, values), token_page=document.url * has_tokens)


def submit_on(document: Document, css: str, sending: Sending, names: Names) -> Ask:
    """The request for the first form that the selector finds. Raises Unreadable if there is none."""
    root = document.root
    for form in css_nodes(compile_css(css), root, document.trees) if isinstance(root, LexborNode) else ():
        if ask := submit(form, sending, document, names):
            return ask
    raise Unreadable(Reason("extraction.no_form", css=quoted(css)))


def _with_evidence(ask: Ask, url: str, match: Match, document: Document) -> Ask:
    """A token that the link's own `url` has is a sign that it acts, and one that the rule has added is not."""
    added = set(pairs_of(ask)) - set(own := pairs_of(Ask(url)))
    adds_tokens = any(map(may_be_token, added)) and not any(map(is_token, own))
    return ask._replace(is_marked=is_marked(url, match, document), token_page=document.url * adds_tokens)


class LinkFinder:
    """The compiled selectors of a `follow`, `open` or `more`."""

    def __init__(self, linking: Linking, *, is_rendered: bool = False) -> None:
        """Where the links lead to a page that `is_rendered`, they keep their routes."""
        self.linking, self._is_rendered = linking, is_rendered
        self._selections = [Selection(selector) for selector in linking.selectors]
        self._match = compile_regex(linking.match) if linking.match else None
        first = linking.selectors[0]
        self.is_invented = first.kind in ("value", "form") or linking.sending.changes_content
        self.takes_the_rest = first.is_scope and not (linking.sending.changes_content and not linking.match)
        """Whether it has no selector, and so takes the links that no other follow took."""

    def asks(self, sheet: Sheet, *, first: bool = False, began: str | None = None) -> list[tuple[Match, Ask]]:
        """Each request once, with what matched. `began` is the address of a `more`'s first page. Raises Unreadable."""
        scope, document, names = sheet
        if self.linking.condition and not self.linking.condition.value(names):
            return []
        unfollowed = None
        for selection in self._selections:
            selector, found = selection.selector, dict[Ask, Match]()
            if selector.kind == "form":
                for form in selection.matches(scope, document, names):
                    if ask := submit(form, self.linking.sending, document, names):
                        found.setdefault(ask, form)
            elif (selector.kind, selector.query) == ("auto", "next") and not selector.has_pattern:
                try:
                    found = self._next_page(sheet, began)
                except Unreadable as error:
                    unfollowed = error
            else:
                found = self._linked(self._addresses(selection, sheet), sheet, first=first)
            if found:
                return [(match, ask) for ask, match in found.items()]
        if unfollowed:
            raise unfollowed
        return []

    def _linked(self, addresses: dict[str, Match], sheet: Sheet, *, first: bool) -> dict[Ask, Match]:
        _, document, names = sheet
        found: dict[Ask, Match] = {}
        for href, match in addresses.items():
            url = document.link(href)
            if url and (self._match is None or self._match.occurs_in(url)):
                ask = make_ask(url, self.linking.sending, names, document.encoding)
                if self.linking.is_signed_in:
                    ask = _with_evidence(ask, url, match, document)
                found.setdefault(ask.routed(href) if self._is_rendered else ask, match)
                if first:
                    break
        return found

    def _next_page(self, sheet: Sheet, began: str | None) -> dict[Ask, Match]:
        """Raises Unreadable if there is one that cannot be asked for. Only a rule that says so posts a form."""
        from webant.extraction.paging.next_page import next_page

        scope, document, names = sheet
        following = next_page(scope, document, began)
        if following is None or (following.target is None and not following.is_paging):
            return {}
        if (target := following.target) is None:
            raise Unreadable(Reason("paging.by_script"))
        if target.form is None:
            return self._linked(self._distinct([(following.node, target.href)]), sheet, first=True)
        if target.is_posted and self.linking.sending.method is None:
            raise Unreadable(Reason("paging.by_post"))
        ask = submit(target.form, self.linking.sending, document, names, target.values)
        return {ask: following.node} if ask and (self._match is None or self._match.occurs_in(ask.url)) else {}

    def _addresses(self, selection: Selection, sheet: Sheet) -> dict[str, Match]:
        scope, document, names = sheet
        if not selection.selector.is_scope:
            matches = selection.matches(scope, document, names)
            links = [(match, href) for match in matches for href in addresses_of(match, document.trees)]
        elif self.takes_the_rest or (scope is not document.root and isinstance(scope, LexborNode | XmlNode | str)):
            links = links_in(scope, document.trees)
        else:
            links = []
        if selection.selector.is_scope and not self.takes_the_rest and not links:
            # With a query or data and no link, it is this page's own URL that is asked for again.
            return {document.url + document.route: scope}
        if self.takes_the_rest and scope is document.root and (refresh := refresh_of(document.headers.get("refresh"))):
            links.append((scope, refresh))
        return self._distinct(links)

    def _distinct(self, links: list[tuple[Match, str]]) -> dict[str, Match]:
        found: dict[str, Match] = {}
        for match, href in links:
            if address := href if self._is_rendered and urls.route_of(href) else href.partition("#")[0]:
                found.setdefault(address, match)
        return found
