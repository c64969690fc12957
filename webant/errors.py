"""The errors that reach a user as one message. webant's own carry a Reason, and a plug-in's may carry text."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

from webant.reasons import Reason


class Mistake(Exception):
    """The rule or the arguments are wrong."""

    exit_code = 2


class Trouble(Exception):
    """The job cannot go on for a reason outside the rule, such as a full disk."""

    exit_code = 1


class Unreadable(ValueError):
    """A value or document cannot be read. It is reported, and the run goes on."""


def need_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raises Mistake unless the modules of an optional feature are installed."""
    if not all(map(find_spec, modules)):
        raise Mistake(Reason("common.needs_extra", purpose=purpose, extra=extra))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    by_lower = {option.lower(): option for option in known}
    found = get_close_matches(word[:60].lower(), by_lower, n=1)
    return by_lower[found[0]] if found else None


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> Reason:
    """The remedy for an unknown word: the nearest known one, else `otherwise`, else all of them."""
    options = sorted(known)
    if close := nearest(word, options):
        return Reason("common.did_you_mean", word=close)
    if otherwise:
        return Reason.of(otherwise)
    return Reason("common.use_one_of", options=options) if options else Reason("common.remove_it")


def quoted(value: object) -> str:
    """A value for a message: in quotes, on one line, and short."""
    text = " ".join(str(value)[:200].split())
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'
