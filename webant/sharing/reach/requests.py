"""The part of a rule's reach that is on the network: whom it asks, what it sends, and where its secrets go."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from webant.language.model import Each, Field, Filter, Linking, Noting, Open, Page, Pair, Publish, Rule, Selector, Start
from webant.language.scopes import uses
from webant.language.templates import Template, compile_template
from webant.sharing.reach.quotes import carried, clipped, method_of, written_pairs, written_selectors
from webant.values import urls

_PLAIN_HOST = re.compile(r"\w+://[^/\\?#{\s]+(?=[/?#]|\Z)")
_PARAM_FIRST = re.compile(r"\{\{\s*(\w+)\s*\}\}[^/?#{]*(?=[/?#]|\Z)")
_WRITES_TEXT = {
    "value": re.compile(""),
    "json": re.compile("['`]"),
    "xpath": re.compile(r"""^[\s(]*['"]|(?:concat|translate|replace|substring[\w-]*|string|space)\s*\("""),
}
"""By the kind of a selector: the signs that its result may be the rule's text, and not the page's."""
_MAY_ACT = "may change the site through links that act"


class Requests:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._defaults = {param.name: param.default for param in rule.params}
        self._starts = [start for start in rule.starts if not (start.driver or start.folder or start.is_hostlist)]
        self._start_hosts = [self._host(start.url, start) for start in self._starts]
        self._prefix_hosts = [self._host(prefix.url) for prefix in rule.boundary]
        self._listed = ["any public host in the hostlist"] * any(start.is_hostlist for start in rule.starts)
        if not (rule.boundary or rule.secrets or rule.login):
            is_listed = any(start.is_list or start.is_plug_in for start in rule.starts)
            self._listed += ["any public host that a list or a plug-in names"] * is_listed
        by_starts = [*self._start_hosts, *self._listed] if rule.keeps_to_folders or not rule.boundary else []
        self._inside = clipped(" and ".join(dict.fromkeys([*self._prefix_hosts, *by_starts])))

    def _host(self, url: Template, start: Start | None = None) -> str:
        """The origin, as a browser reads it. Where more than a param could change that, the whole URL as written."""
        if url.is_literal and (whole := urls.absolute(url.source)):
            return urls.origin(whole)
        if (plain := _PLAIN_HOST.match(url.source)) and (whole := urls.absolute(plain[0])):
            return urls.origin(whole)
        written, counted = url.source, [item.name for item in start.ranges] if start else []
        if (first := _PARAM_FIRST.match(written)) and first[1] not in counted:
            default = self._defaults.get(first[1], "")
            if default is None or _PLAIN_HOST.match(default):
                return first[0] + self._notes([first[1]])
        return written + self._notes(sorted(url.names)) + (self.ranges(start) if start else "")

    def _notes(self, names: Iterable[str]) -> str:
        defaults = {name: self._defaults[name] for name in names if name in self._defaults}
        notes = [
            f"you give {name}"
            if default is None
            else f"{name} is {clipped(default, 200) or 'empty'} unless you give it"
            for name, default in defaults.items()
        ]
        return f" ({', '.join(notes)})" * bool(notes)

    @staticmethod
    def ranges(start: Start) -> str:
        def written(name: str, template: Template | None) -> str:
            return f" {name} {template.source}" if template else ""

        return "".join(
            f"; {item.name}{written('from', item.first)}{written('to', item.last)}{written('step', item.step)}"
            + f" as {item.format}" * bool(item.format)
            for item in start.ranges
        )

    def hosts(self) -> Iterator[str]:
        rule = self._rule
        yield from (*self._start_hosts, *self._prefix_hosts)
        if rule.login and rule.login.url:
            yield self._host(rule.login.url)
        yield from self._listed
        if rule.renders:
            yield "any public host, for what a rendered page loads"
        for item in rule.filters():
            if isinstance(item, Field) and item.downloads:
                yield "any public host, for downloads"
            elif isinstance(item, Noting) and item.kind == "mirror":
                yield "any public host, for what the mirrored pages use"
            elif isinstance(item, Noting) and item.kind == "links" and item.external != "false":
                yield "any public host, to check links" + f" (if {item.external})" * ("{" in (item.external or ""))
            elif isinstance(item, Noting) and item.external == "queue":
                yield "any host that a page links to is put on the hostlist"

    def starts(self) -> Iterator[str]:
        for start in self._starts:
            what = f"form {start.form!r} at " if start.form else "the list " if start.is_list else ""
            method = method_of(start.sending, is_form=bool(start.form))
            yield f"{method} {what}{start.url.source}{carried(start.sending)}{self.ranges(start)}"

    def boundary(self) -> Iterator[str]:
        rule = self._rule
        yield from (prefix.url.source for prefix in rule.boundary)
        if rule.keeps_to_folders:
            yield "the folders of its starts"
        elif not rule.boundary and (self._starts or self._listed):
            yield "the hosts of its starts"
        for stop in rule.stops:
            yield f"not with {stop.text.source!r}" if stop.text else f"not with the regex {stop.regex!r}"

    def login(self) -> Iterator[str]:
        if login := self._rule.login:
            method = "basic" if login.is_basic else method_of(login.sending, is_form=bool(login.form))
            where = (f"form {login.form!r} at " if login.form else "") + (login.url or Template("")).source
            names = {"user": login.user, "password": login.password}
            basic = "".join(f"; {name} {part.source!r}" for name, part in names.items() if part)
            yield f"{method} {where or 'at its first start'}{basic}{carried(login.sending)}"
            yield from (f"then the header {pair}" for pair in written_pairs(login.session))
            for item in login.answer.filters:
                if isinstance(item, Field):
                    yield f"the token {item.name} from {written_selectors(item.selectors)}"

    def others(self) -> Iterator[str]:
        """What goes beyond getting a link that a page has: there, collected data can be sent along."""
        yield from (f"the header {pair}, inside the boundary" for pair in written_pairs(self._rule.headers))
        yield from (f"{_MAY_ACT}: {_acting_start(start)}" for start in self._rule.starts if start.sending.may_act)
        for one in self._rule.filters():
            if (isinstance(one, Linking) and one.sending.may_act) or (isinstance(one, Field) and one.may_act):
                yield f"{_MAY_ACT}: {_acting(one)}"
        parents = dict(_with_parents(item for page in self._rule.pages for item in page.filters))
        fields = defaultdict(list)
        for item in parents:
            if isinstance(item, Field):
                fields[item.name].append(item)
        askers = [one for one in parents if isinstance(one, Linking) or (isinstance(one, Field) and one.downloads)]
        # An address is made of the filter's own selectors, the scopes around it, and the fields that those read.
        feeders: list[Filter] = list(askers)
        seen = set(feeders)
        for item in feeders:
            sources = [parents[item], *(one for name in uses(item) for one in fields.pop(name, ()))]
            feeders += (fresh := [one for one in dict.fromkeys(sources) if one and one not in seen])
            seen.update(fresh)
        for item in feeders:
            if line := _request(item):
                yield line

    def browser(self) -> Iterator[str]:
        rule = self._rule
        if rule.renders:
            yield "runs the site's scripts in Chromium, with your login if it has one"
        for owner in (*rule.pages, *rule.filters()):
            if isinstance(owner, Page | Open) and (rendering := owner.format.rendering) and rendering.click:
                yield f"clicks {rendering.click!r}"

    def receiver(self, publish: Publish) -> str:
        url = compile_template(publish.destination, "url")
        headers = f"; header {' '.join(written_pairs(publish.headers))}" * bool(publish.headers)
        host = self._host(url)
        if host.startswith(publish.destination):
            return host + headers
        return publish.destination + f", on {host}" * (not publish.destination.startswith(host)) + headers

    def secrets(self) -> Iterator[str]:
        secrets = self._rule.secrets
        for template, where in self._sent():
            if template:
                yield from (f"{name} goes {where}" for name in sorted(template.names & secrets))

    def _sent(self) -> Iterator[tuple[Template | None, str]]:
        rule, inside = self._rule, self._inside
        by_form = ", or where its form points among the hosts above"

        def each(pairs: Iterable[Pair], how: str, where: str) -> Iterator[tuple[Template, str]]:
            return ((pair.value, f"{how} {clipped(pair.name)} to {where}") for pair in pairs)

        yield from each(rule.headers, "in the header", inside)
        for start, host in zip(self._starts, self._start_hosts, strict=True):
            yield from each(start.sending.pairs, "as", clipped(host) + by_form * bool(start.form))
        for link in rule.filters():
            if isinstance(link, Linking):
                yield from each(link.sending.pairs, "as", inside)
        if login := rule.login:
            # A start whose URL needs a null is passed over, so only one that is written out is sure to be the first.
            sure = next((n for n, start in enumerate(self._starts) if start.url.is_literal), len(self._starts))
            host = clipped(
                self._host(login.url) if login.url else " or ".join(dict.fromkeys(self._start_hosts[: sure + 1]))
            )
            for part in (login.url, login.user, login.password, *(pair.value for pair in login.sending.pairs)):
                yield part, f"in the login to {host}{by_form * bool(login.form)}"
            also = f" and {inside}" * (bool(login.tokens) and inside != host)
            yield from each(login.session, "in the header", host + also)
        users: list[Start | Publish] = [*rule.starts, *rule.publishes]
        for user in users:
            yield from ((pair.value, f"to the plug-in {user.driver}") for pair in user.options)
        for publish in rule.publishes:
            if publish.driver == "url":
                url = compile_template(publish.destination, "url")
                where = f"to the receiver {clipped(self._host(url))}"
                yield from ((part, where) for part in (url, *(pair.value for pair in publish.headers)))


def _with_parents(filters: Iterable[Filter], parent: Filter | None = None) -> Iterator[tuple[Filter, Filter | None]]:
    for item in filters:
        yield item, parent
        if isinstance(item, Each | Open):
            yield from _with_parents(item.filters, item)


def _acting_start(start: Start) -> str:
    return f"<start> {start.url.source or start.driver or 'hostlist'}" + f" match={start.match!r}" * bool(start.match)


def _acting(item: Linking | Field) -> str:
    """Here the selectors decide what is changed, so they are part of the reach."""
    matching = f" match={item.match!r}" if isinstance(item, Linking) and item.match else ""
    return f"<{type(item).__name__.lower()}> {written_selectors(item.selectors)}{matching}"


def _writes_text(selector: Selector) -> bool:
    sign = _WRITES_TEXT.get(selector.kind or "")
    return bool(sign and sign.search(selector.query))


def _request(item: Filter) -> str | None:
    """For a filter that asks for an address or has a part in one: all that the rule itself puts into the request."""
    selectors, is_made = written_selectors(item.selectors), any(map(_writes_text, item.selectors))
    is_relayed = any(selector.source for selector in item.selectors)
    if isinstance(item, Linking):
        method = method_of(item.sending, is_form=any(selector.kind == "form" for selector in item.selectors))
        is_plain = method == "GET" and not (item.sending.pairs or is_made or is_relayed)
        matching = f" match={item.match!r}" * bool(item.match)
        return None if is_plain else f"{method} {selectors}{matching}{carried(item.sending)}"
    if not isinstance(item, Field):
        return f"a request may use each {selectors}" if is_made or is_relayed else None
    changes = "".join(f"; {step.old!r} becomes {step.new!r}" for step in item.rewrites)
    changes += f"; default {item.default!r}" * bool(item.default) + f"; joined by {item.join!r}" * bool(item.join)
    if not (is_made or is_relayed or changes):
        return None
    return (
        f"downloads {selectors}{changes}" if item.downloads else f"a request may use {item.name}: {selectors}{changes}"
    )
