"""Finds today's version of each saved page."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborNode

from webant.authoring.saved_pages.scrubber import mask
from webant.authoring.trial import Trial
from webant.errors import Mistake
from webant.extraction.documents import Document
from webant.extraction.needs import Answer, Lack, Need
from webant.extraction.results import Ask
from webant.job.inputs.options import Options
from webant.job.inputs.params import refuse_missing, typed_params
from webant.job.inputs.saved_page import Results, SavedDocument, SavedPage
from webant.job.policy.read_limits import Fetch
from webant.language.model import Rule
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import Names, from_json, to_json

_NOTICE = re.compile(r"\b404\b|not found|no longer|does ?n.t exist|不存在|已删除|已下架|找不到|未找到", re.IGNORECASE)


@dataclass(slots=True)
class Sample:
    """A page as it was saved, as it is today, or both."""

    saved: SavedPage | None
    asked: str | None = None
    document: Document | None = None
    names: Names | None = None
    lack: Lack | None = None
    """Why a saved page has no document today. Its kind is dead if it is gone."""


def trial_for(rule: Rule, pages: list[SavedPage], given: Mapping[str, str], options: Options) -> Trial:
    """With the params of the page that was saved last, where the operator gives none. Raises Mistake.

    Those open no private address, and do not say where secrets are sent, since a stranger may have written them.
    """
    typed, remembered = typed_params(rule, given, options.params_file), dict[str, str]()
    defaults = {one.name: one.default for one in rule.params if one.type == "text"}
    for page in sorted(pages, key=lambda one: one.read_at):
        remembered |= {name: value for name, value in page.params.items() if name in defaults and name not in typed}
    places = [
        *(one.url for one in rule.starts),
        *(one.url for one in rule.boundary),
        *([rule.login.url] if rule.login else []),
    ]
    for name, value in remembered.items() if rule.secrets or rule.login else ():
        if value != defaults[name] and any(one and name in one.names for one in places):
            raise Mistake(Reason("repair.give_site", file=rule.file, name=name, value=value))
    pairs = (*rule.headers, *((*rule.login.sending.pairs, *rule.login.session) if rule.login else ()))
    sent = [*places, *(one.value for one in pairs), *([rule.login.user, rule.login.password] if rule.login else [])]
    refuse_missing(rule, remembered | typed, {name for one in sent if one for name in one.names})
    return Trial(rule, None, None, given, options, remembered)


def moved(page: SavedPage, typed: Mapping[str, str]) -> SavedPage:
    """As if it had been saved from the site that the operator now names."""
    moves = {
        old.rstrip("/"): typed[name].rstrip("/")
        for name, old in page.params.items()
        if typed.get(name, old) != old and old.startswith(urls.REMOTE) and typed[name].startswith(urls.REMOTE)
    }
    if not moves:
        return page
    pattern = re.compile(f"(?:{'|'.join(map(re.escape, sorted(moves, key=len, reverse=True)))})(?![\\w.:-])".encode())

    def in_bytes(data: bytes) -> bytes:
        return pattern.sub(lambda found: moves[found[0].decode()].encode(), data)

    def in_text(text: str) -> str:
        return in_bytes(text.encode()).decode()

    def in_document(one: SavedDocument) -> SavedDocument:
        return replace(one, url=in_text(one.url), body=one.body if one.kind else in_bytes(one.body))

    expected = page.expected
    return replace(
        page,
        asked=page.asked and in_text(page.asked),
        document=in_document(page.document),
        params={name: in_text(value) for name, value in page.params.items()},
        opened={
            request._replace(url=in_text(request.url)): one if isinstance(one, Lack) else in_document(one)
            for request, one in page.opened.items()
        },
        expected=Results(*from_json(in_bytes(to_json([expected.records, expected.links, expected.noted])))),
    )


async def samples_of(pages: Iterable[SavedPage], trial: Trial, fetch: Fetch) -> list[Sample]:
    samples = [Sample(page, _address(page, trial)) for page in pages]
    asking = [(one, one.saved, one.asked) for one in samples if one.saved and one.asked]
    if trial.url is None and not (trial.plan.rule.secrets or trial.plan.rule.login):
        # Its starts come from a list of its own, so the saved pages are all that tells the site.
        for _, _, url in asking:
            trial.site.boundary.add_start(url)
    needs = [
        Need(Ask(url.partition("#")[0]).routed(url), "", trial.plan.pages[page.page].format, 0)
        for _, page, url in asking
    ]
    for (sample, page, _), answer in zip(asking, await fetch(needs), strict=True):
        own = {
            name: value for name, value in page.params.items() if name in trial.plan.names and name not in trial.typed
        }
        inherited = {name: page.values[name] for name in trial.plan.inherited(page.page) if name in page.values}
        sample.names = {**trial.plan.names, **own, **inherited}
        sample.lack = _lack(page, answer)
        sample.document = answer if isinstance(answer, Document) and not sample.lack else None
    return samples


def _address(page: SavedPage, trial: Trial) -> str | None:
    """With a stand-in for each secret in it, which becomes the secret only on its way to the site."""
    is_start = trial.start and (trial.url, trial.start.page) == (page.document.url, page.page)
    url = page.asked or (trial.url if is_start else None)
    if url is None or not url.startswith(urls.REMOTE):
        return None
    for name, stand_in in trial.site.secrets.stand_ins(urls.origin(url)).items():
        url = url.replace(mask(name), stand_in)
    return url


def _lack(page: SavedPage, answer: Answer) -> Lack | None:
    """A site may say that a page is gone by a notice, or by sending its visitors up to a list."""
    if not isinstance(answer, Document):
        return answer if isinstance(answer, Lack) else None
    (_, was, _), (_, path, query) = urls.split(page.document.url), urls.split(answer.url)
    if not query and was.rstrip("/").startswith(f"{path.rstrip('/')}/") and not re.search(r"/index\.\w+$", was):
        return Lack("dead", Reason("repair.now_leads_to", url=answer.url))
    heads = answer.root.css("title, h1") if isinstance(answer.root, LexborNode) else []
    notice = _NOTICE.search(" ".join(one.text() for one in heads))
    if notice and notice[0] not in page.document.body.decode(answer.encoding, errors="replace"):
        return Lack("dead", Reason("repair.now_says", notice=notice[0]))
    return None
