"""How the parts of a rule are quoted in its reach."""

from collections.abc import Iterable
from hashlib import sha256

from webant.language.model import Pair, Selector, Sending


def mark(text: str) -> str:
    """Stands for a text, and is too long for anyone to find another text that fits it."""
    return f"#{sha256(text.encode(errors='replace')).hexdigest()[:20]}"


def clipped(text: str, most: int = 500) -> str:
    """For what many entries repeat. A change past the cut still changes the result."""
    return text if len(text) <= most else f"{text[:most]}... ({len(text) - most:,} more characters, {mark(text)})"


def written_pairs(pairs: Iterable[Pair]) -> list[str]:
    return [f"{pair.name}={pair.value.source!r}" for pair in pairs]


def method_of(sending: Sending, *, is_form: bool) -> str:
    return sending.method or ("submits" if is_form else "POST" if sending.data or sending.body else "GET")


def carried(sending: Sending) -> str:
    """What a request takes along, to follow its address."""
    parts = {"query": sending.queries, "data": sending.data, "header": sending.headers}
    parts["body"] = (sending.body,) if sending.body else ()
    return "".join(f"; {name} {' '.join(written_pairs(pairs))}" for name, pairs in parts.items() if pairs)


def written_selectors(selectors: Iterable[Selector]) -> str:
    def written(one: Selector) -> str:
        parts = {"from": ".".join(one.source), one.kind: one.query, "regex": one.regex, "like": one.like}
        parts["attr"] = one.attribute
        return " ".join(f"{name}={value!r}" for name, value in parts.items() if value) or "its scope"

    return " or ".join(map(written, selectors))
