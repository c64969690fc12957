"""Form tokens: the values by which a site knows that a request comes from its own page, in the present session."""

import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.forms import read_form
from webant.extraction.results import Ask
from webant.values import urls

FORM_TYPE = "application/x-www-form-urlencoded"
_NAME = re.compile(
    r"csrf|xsrf|(?<!an)(?<!pro)(?<!re)nonce(?:$|[\W_])|(?:form|logout)_?(?:token|hash|key)$|^_+(?:xf)?token_*$|^__hash__$"
    r"|(?:authenticity|security|verification|atl|edit|html\.)_?token$|^(?:sectok|sesskey|sesc|my_post_key|rhash_\w+)$",
    re.IGNORECASE,
)
_DOUBTFUL_NAME = re.compile(r"token|hash|auth", re.IGNORECASE)
_NO_TOKEN = re.compile(r"\d{0,7}")
_DIGEST = re.compile(r"[0-9a-f]{32}")
# Joomla and SMF make up the name, and Typecho calls it _.
_NAMELESS = re.compile(rf"{_DIGEST.pattern}=1|(?:_|[0-9a-f]{{7,12}})={_DIGEST.pattern}")


def is_token(pair: str) -> bool:
    """For a name=value of a query or a form."""
    name, _, value = pair.partition("=")
    return bool(_NAMELESS.fullmatch(pair) or (_NAME.search(name) and not _NO_TOKEN.fullmatch(value)))


def may_be_token(pair: str) -> bool:
    """Also for names such as `token`, which as often stand for a place in a list or the signature of a download."""
    name, _, value = pair.partition("=")
    return is_token(pair) or bool(_DOUBTFUL_NAME.fullmatch(name) and not _NO_TOKEN.fullmatch(value))


def _is_a_form(ask: Ask) -> bool:
    return any(value.startswith(FORM_TYPE) for _, value in ask.headers)


def pairs_of(ask: Ask) -> list[str]:
    """Each name=value of its query and its form, as it is sent."""
    sent = ask.body.decode("latin-1") if _is_a_form(ask) else ""
    return list(filter(None, f"{ask.url.partition('?')[2]}&{sent}".split("&")))


def with_pairs(ask: Ask, changes: Mapping[str, str]) -> Ask:
    """With another name=value in the place of each of these. An empty one leaves it out."""

    def changed(pairs: str) -> str:
        return "&".join(filter(None, (changes.get(pair, pair) for pair in pairs.split("&"))))

    head, _, query = ask.url.partition("?")
    body = changed(ask.body.decode("latin-1")).encode("latin-1") if _is_a_form(ask) else ask.body
    return ask._replace(url=f"{head}?{query}" if (query := changed(query)) else head, body=body)


def without_tokens(ask: Ask) -> Ask:
    """The bare request, less what differs from one session to the next."""
    return with_pairs(ask.bare, dict.fromkeys(filter(is_token, pairs_of(ask)), "")) if ask.token_page else ask.bare


def token_page_after(earlier: Ask, ask: Ask) -> str:
    """The answer to a form cannot be asked for again, so a form in it gets new tokens from where the first one was."""
    is_in_answer = earlier.token_page and ask.token_page == earlier.url and any(map(is_token, pairs_of(ask)))
    return earlier.token_page if is_in_answer else ask.token_page


def renewable(ask: Ask, *, was_refused: bool) -> list[str]:
    """Its tokens or, if it has none and was refused, the values that may be.

    In a form that is sent to its own page such a value is more likely the place in a list, and must not be set back.
    """
    pairs = pairs_of(ask)
    is_doubted = was_refused and ask.url.partition("?")[0] != ask.token_page.partition("?")[0]
    return list(filter(is_token, pairs)) or list(filter(may_be_token, pairs)) * is_doubted


class Offer:
    """The tokens in the forms of a page."""

    def __init__(self, document: Document) -> None:
        self._forms = [(action, pairs) for action, pairs in _forms(document) if any(map(may_be_token, pairs))]

    @property
    def tokens(self) -> set[str]:
        return {pair for _, pairs in self._forms for pair in pairs if may_be_token(pair)}

    def renewals(self, ask: Ask, tokens: list[str]) -> dict[str, str]:
        """For these tokens of the request, the one that the page has now, in the form that is most like the request.

        A value that only may be a token is renewed if the forms that are equally like the request agree on it. Else it
        may be what tells them apart.
        """
        action, own = ask.url.partition("?")[0], set(pairs_of(ask))
        renewals = {}
        for old in tokens:
            found = [
                ((other == action, len(own.intersection(pairs))), new)
                for other, pairs in self._forms
                for new in pairs
                if _place(new) == _place(old) and may_be_token(new)
            ]
            most = max((likeness for likeness, _ in found), default=None)
            best = [new for likeness, new in found if likeness == most]
            if best and (is_token(old) or len(set(best)) == 1):
                renewals[old] = best[0]
        return renewals


def _place(token: str) -> str:
    return "" if _NAMELESS.fullmatch(token) else token.partition("=")[0]


def _forms(document: Document) -> Iterator[tuple[str, list[str]]]:
    """Where each is sent, and each name=value of that address and of the form."""
    for form in document.root.css("form") if isinstance(document.root, LexborNode) else ():
        if read := read_form(form, set()):
            action, _, query = ((document.link(read[0]) if read[0] else document.url) or "").partition("?")
            yield action, f"{query}&{urls.form_encoded(read[2], document.encoding)}".split("&")
