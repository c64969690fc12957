"""Whether an address looks as if asking for it would change something for the account that asks."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote_to_bytes

from webant.extraction.tokens import is_token, may_be_token
from webant.extraction.verbs import DESTROYING, DOUBTFUL, READING, SIGN_OUT, SURE, THINGS, words_in
from webant.values import urls

_MOST_WORDS = 3
"""A name with more is a title."""
_PROGRAM = re.compile(r"php\d?|as[phm]x?|jspa?|do|action|cgi|pl|cfm", re.IGNORECASE)
_PAGE = re.compile(r"[sx]?html?|json|", re.IGNORECASE)
_EXTENSION = re.compile(r"(.+?)(?:\.([A-Za-z][A-Za-z\d]{0,5}))?", re.DOTALL)
_ID = re.compile(r"\d+|[0-9a-f-]{24,}", re.IGNORECASE)
_ID_NAME = re.compile(r"id_\w+|(?!sid$)\w*ids?(?:\[\d*\])?", re.IGNORECASE)
_DATE = re.compile(r"/(?:19|20)\d\d/\d\d?(?:/\d\d?)?$")
_BACK_OFFICE = re.compile(
    r"/[\w-]*(?:admin(?:istrator)?|manage|manager|backend|houtai|dede)[\d_]*(?:\.php)?(?:/|$)", re.I
)
_BEFORE_TITLES = re.compile(
    r"/(?:(?:docs?|documentation|help|manual|reference|faq)(?:/.*)?|wiki|blog|tags?|tagged|category|categories|collections"
    r"|search|dictionary|r)$",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"_?(?:\w*action\d?|act|ac|a|do|dopost|op|oper|operation|cmd|command|task|job|mode|mod|method|func|f|sa|step|enews)",
    re.IGNORECASE,
)
_ROUTE = re.compile(r"s|r|q|p|route|path", re.IGNORECASE)
_OFF = ("0", "false", "no")


class Act(Enum):
    """The evidence against a link, with the reason that is given for its skip."""

    SIGNS_OUT = "it would sign out"
    NAMES_AN_ACTION = 'its address names an action, so it may change the site; acts="true" allows it'
    HAS_A_TOKEN = 'its address has a form token, so it may change the site; acts="true" allows it'
    IS_MARKED = 'its page shows it as a button, so it may change the site; acts="true" allows it'


@lru_cache(maxsize=4096)
def act_of(url: str, *, with_tokens: bool = True) -> Act | None:
    """Without `with_tokens`, a form token is no evidence. Only addresses on the web can act."""
    if not url.startswith(urls.WEB):
        return None
    _, path, query = urls.split(url)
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
    if len(words) > _MOST_WORDS:
        return frozenset()
    return (SURE | DOUBTFUL if with_doubtful and _reads_nothing(words) else SURE).intersection(words)


def _in_pair(name: str, value: str, *, has_token: bool) -> frozenset[str]:
    """As in ?action=close and ?delete=7. Any other value may be a search, a filter or a title."""
    if _ACTION.fullmatch(name):
        return _verbs(words_in(value), with_doubtful=True)
    if value in _OFF or "/" in name:
        return frozenset()
    return _verbs(words_in(name), with_doubtful=has_token)


def _in_path(path: str, *, is_aimed: bool) -> Iterator[str]:
    """`is_aimed` is whether the query says which thing is meant."""
    pieces = [piece for piece in path.split("/") if piece]
    is_file = bool(pieces) and _is_a_file(pieces[-1])
    for number, piece in enumerate(pieces[: len(pieces) - is_file]):
        stem, extension = _stem_and_extension(piece)
        words = words_in(stem)
        if not (verbs := _verbs(words, with_doubtful=True)):
            continue
        before, after = "/" + "/".join(pieces[:number]), pieces[number + 1 :]
        following = _stem_and_extension(after[0])[0] if after else ""
        is_program, in_back_office = bool(_PROGRAM.fullmatch(extension)), bool(_BACK_OFFICE.search(before))
        has_id = bool(_ID.fullmatch(following) or _ID_NAME.fullmatch(following)) or (is_aimed and not after)
        follows_id = bool(number and _ID.fullmatch(pieces[number - 1])) and not _DATE.search(before)
        if is_file:
            verbs &= DESTROYING if len(words) == 1 else frozenset()
        if not (has_id or follows_id or in_back_office) and (_BEFORE_TITLES.search(before) or _DATE.search(before)):
            continue
        if is_program and words[0] == "edit" and not has_id:
            # With nothing to edit, it lists what could be.
            continue
        is_slug = len(words) > 1 and "-" in stem and not is_program
        is_a_name = len(words) == 1 or is_program or (stem.isalnum() and stem.isascii()) or has_id or in_back_office
        if is_slug and extension and re.search(r"-\d+$", stem):
            is_a_name = True
        for verb in verbs:
            if verb in SURE:
                counts = is_a_name or (verb in SIGN_OUT and words[-1] == verb)
            elif verb in ("new", "post"):
                counts = verb == "new" == words[-1] and not after and (in_back_office or _is_a_blank_form(path))
            else:
                is_whole = len(words) == 1 and not after
                counts = in_back_office or (follows_id and is_whole) or (has_id and verb not in THINGS and not is_slug)
            if counts:
                yield verb


def _is_a_blank_form(path: str) -> bool:
    """As /orders/new is, where /new and /women/new/ are lists of new things."""
    return path.endswith("s/new") and not path.endswith("news/new")
