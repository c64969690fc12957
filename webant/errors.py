"""The errors that reach a user as one message."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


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
        raise Mistake(
            f'{purpose} needs more than the base install; in a clone of webant, run: pip install ".[{extra}]"'
        )


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    by_lower = {option.lower(): option for option in known}
    found = get_close_matches(word[:60].lower(), by_lower, n=1)
    return by_lower[found[0]] if found else None


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The remedy for an unknown word: the nearest known one, else `otherwise`, else all of them."""
    options = sorted(known)
    if close := nearest(word, options):
        return f'did you mean "{close}"?'
    return otherwise or (f"use one of: {', '.join(options)}" if options else "remove it")


def quoted(value: object) -> str:
    """A value for a message: in quotes, on one line, and short."""
    text = " ".join(str(value)[:200].split())
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


def counted(number: int, thing: str) -> str:
    """Such as "1 page" and "2,000 pages"."""
    return f"{number:,} {thing}{'s' * (number != 1)}"
