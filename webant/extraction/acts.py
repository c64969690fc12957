"""Whether an address looks as if asking for it would change something for the account that asks."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote_to_bytes

from webant.extraction.tokens import is_token, may_be_token
from webant.extraction.verbs import DESTROYING, DOUBTFUL, PROSE, READING, SIGN_OUT, SURE, THINGS, words_in
from webant.reasons import Reason
from webant.values import urls

_MOST_WORDS = 3
"""A name with more is a title."""
_PROGRAM = re.compile(r"php\d?|as[phm]x?|jspa?|js[fx]|do|action|cgi|pl|cfm|seam|srf|mvc", re.IGNORECASE)
_PAGE = re.compile(r"[sx]?html?|json|", re.IGNORECASE)
_EXTENSION = re.compile(r"(.+?)(?:\.([A-Za-z][A-Za-z\d]{0,5}))?", re.DOTALL)
_ID = re.compile(r"\d+|[0-9a-f-]{24,}", re.IGNORECASE)
_ID_NAME = re.compile(r"id_\w+|(?!sid$)\w*ids?(?:\[\d*\])?", re.IGNORECASE)
_DATE = re.compile(r"/(?:19|20)\d\d/\d\d?(?:/\d\d?)?")
_BACK_OFFICE = re.compile(
    r"/[\w-]*(?:admin(?:istrator)?|manage|manager|backend|houtai|dede|cart)[\d_]*(?:\.php)?/", re.IGNORECASE
)
_MANUAL = re.compile(r"/(?:docs?|documentation|help|manual|reference|faq)/", re.IGNORECASE)
_BEFORE_A_TITLE = re.compile(
    rf"(?:/(?:wiki|blog|tags?|tagged|category|categories|collections|search|dictionary|r)|{_DATE.pattern})/$"
    rf"|{_MANUAL.pattern}$",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"_?(?:\w*action\d?|act|ac|a|do|dopost|op|oper|operation|cmd|command|task|job|mode|mod|method|func|f|sa|step|enews)",
    re.IGNORECASE,
)
_ROUTE = re.compile(r"s|r|q|p|route|path", re.IGNORECASE)
_OFF = ("0", "false", "no")
_OF_A_FILTER = frozenset(("is", "has", "with", "include", "show", "date", "time", "flag"))
_LONGEST = 8000


class Act(Enum):
    """The evidence against a link, with the code of the reason that is given for its skip."""

    SIGNS_OUT = "extraction.signs_out"
    NAMES_AN_ACTION = "extraction.names_an_action"
    HAS_A_TOKEN = "extraction.has_a_token"
    IS_MARKED = "extraction.is_a_button"

    @property
    def reason(self) -> Reason:
        return Reason(self.value)


@lru_cache(maxsize=4096)
def act_of(url: str, *, with_tokens: bool = True) -> Act | None:
    """Without `with_tokens`, a form token is no evidence. Only addresses on the web can act."""
    if not url.startswith(urls.WEB):
        return None
    _, path, query = urls.split(url[:_LONGEST])
    path = _decoded(path)
    pairs = [_decoded(pair.replace("+", " ")) for pair in re.split("[&;]", query) if pair]
    named = [pair.partition("=")[::2] for pair in pairs]
    has_token = with_tokens and any(map(may_be_token, pairs))
    is_aimed = has_token or any(value and _ID_NAME.fullmatch(name) for name, value in named)
    routes = [value for name, value in named if "/" in value and _ROUTE.fullmatch(name)]
    routes += [name for name, value in named[:1] if not value and re.search("[/.]", name)]
    verbs = {verb for route in (path, *routes) for verb in _in_path(route, is_aimed=is_aimed)}
    verbs.update(verb for name, value in named for verb in _in_pair(name, value, has_token=has_token))
    if verbs:
        return Act.SIGNS_OUT if verbs & SIGN_OUT else Act.NAMES_AN_ACTION
    if not with_tokens or _is_a_file(path.rpartition("/")[2]):
        return None
    in_path = (f"{name}={value}" for name, value in pairwise(path.split("/")) if "_" in name)
    has_action = any(
        name.lower() in ("action", "act", "do") and _reads_nothing(words_in(value)) for name, value in named
    )
    return Act.HAS_A_TOKEN if (has_token and has_action) or any(map(is_token, (*pairs, *in_path))) else None


def _decoded(text: str) -> str:
    data = unquote_to_bytes(text)
    try:
        return data.decode()
    except UnicodeError:
        return data.decode("gb18030", "replace")


def _stem_and_extension(piece: str) -> tuple[str, str]:
    parts = _EXTENSION.fullmatch(piece.partition(";")[0])
    return (parts[1], parts[2] or "") if parts else ("", "")


def _is_a_file(piece: str) -> bool:
    extension = _stem_and_extension(piece)[1]
    return not (_PROGRAM.fullmatch(extension) or _PAGE.fullmatch(extension))


def _reads_nothing(words: tuple[str, ...]) -> bool:
    return bool(words) and not any(word.startswith(tuple(READING)) for word in words)


def _verbs(words: tuple[str, ...], *, with_doubtful: bool) -> frozenset[str]:
    if len(words) > _MOST_WORDS or PROSE.intersection(words[1:-1]):
        return frozenset()
    return (SURE | DOUBTFUL if with_doubtful and _reads_nothing(words) else SURE).intersection(words)


def _in_pair(name: str, value: str, *, has_token: bool) -> frozenset[str]:
    """As in ?action=close and ?delete=7. Any other value may be a search, a filter or a title."""
    if _ACTION.fullmatch(name):
        return _verbs(words_in(value), with_doubtful=True)
    if value in _OFF or "/" in name or _OF_A_FILTER.intersection(words_in(name)):
        return frozenset()
    return _verbs(words_in(name), with_doubtful=has_token)


def _in_path(path: str, *, is_aimed: bool) -> Iterator[str]:
    """`is_aimed` is whether the query says which thing is meant."""
    pieces = [piece for piece in path.split("/") if piece]
    is_file = bool(pieces) and _is_a_file(pieces[-1])
    for number, piece in enumerate(pieces[: len(pieces) - is_file]):
        stem, extension = _stem_and_extension(piece)
        words = words_in(stem)
        verbs = _verbs(words, with_doubtful=True)
        if is_file:
            verbs &= DESTROYING if len(words) == 1 else frozenset()
        if verbs:
            place = _Place(pieces[:number], stem, extension, pieces[number + 1 :], is_aimed=is_aimed)
            yield from (verb for verb in verbs if place.makes_an_action(verb, ends_path=path.endswith(piece)))


class _Place:
    """A piece of a path, and what stands around it."""

    def __init__(self, before: list[str], stem: str, extension: str, after: list[str], *, is_aimed: bool) -> None:
        self._folder = "/".join(("", *before, ""))
        self._words, self._is_last = words_in(stem), not after
        self._next = _stem_and_extension(after[0])[0] if after else ""
        self._is_program = bool(_PROGRAM.fullmatch(extension))
        self._in_back_office = bool(_BACK_OFFICE.search(self._folder))
        self._follows_id = bool(before and _ID.fullmatch(before[-1])) and not _BEFORE_A_TITLE.search(self._folder)
        self._has_id = bool(_ID.fullmatch(self._next) or _ID_NAME.fullmatch(self._next)) or (is_aimed and not after)
        # Some frameworks write a whole route as one piece: bug-delete-41.html.
        self._has_id |= bool(extension and _ID.fullmatch(stem.rpartition("-")[2]))
        self._is_slug = len(self._words) > 1 and not (self._is_program or (stem.isalnum() and stem.isascii()))

    def makes_an_action(self, verb: str, *, ends_path: bool) -> bool:
        words = self._words
        is_of_a_thing = self._has_id or self._follows_id or self._in_back_office
        # An application may well be installed under /help/, and a sign-out has no id to show that.
        in_manual = _MANUAL.search(self._folder) and verb not in SIGN_OUT
        if not is_of_a_thing and (in_manual or _BEFORE_A_TITLE.search(self._folder)):
            return False
        if verb == "edit" == words[0] and self._is_program and (not self._has_id or words[-1].endswith("s")):
            # With no one thing to edit, it lists those that could be.
            return False
        if verb in SURE:
            return not self._is_slug or self._has_id or self._in_back_office or (verb in SIGN_OUT and verb == words[-1])
        if verb == "new":
            # /orders/new is a blank form, where /new and /women/new/ are lists of new things.
            is_blank_form = words == ("new",) and ends_path and self._folder.endswith("s/")
            return verb == words[-1] and self._is_last and (self._in_back_office or is_blank_form)
        if self._next.lower() in READING:
            return False
        if self._in_back_office or (self._follows_id and self._is_last and len(words) == 1):
            return True
        return self._has_id and verb not in THINGS and not self._is_slug
