"""How the parts of a rule are quoted in its reach."""

from collections.abc import Iterable
from hashlib import sha256

from webant.language.model import Pair, Selector, Sending
from webant.reasons import Reason


def mark(text: str) -> str:
    """Stands for a text, and is too long for anyone to find another text that fits it."""
    return f"#{sha256(text.encode(errors='replace')).hexdigest()[:20]}"


def clipped(text: str, most: int = 500) -> str:
    """For what many entries repeat. A change past the cut still changes the result."""
    if len(text) <= most:
        return text
    return Reason("reach.clipped", text=text[:most], count=len(text) - most, mark=mark(text))


def words(*parts: str) -> Reason:
    return Reason.joined(parts, " ")


def clauses(*parts: str) -> Reason:
    return Reason.joined(parts, "; ")


def written_pairs(pairs: Iterable[Pair]) -> list[str]:
    return [f"{pair.name}={pair.value.source!r}" for pair in pairs]


def method_of(sending: Sending, *, is_form: bool) -> str:
    return sending.method or (Reason("reach.submits") if is_form else "POST" if sending.data or sending.body else "GET")


def carried(sending: Sending) -> list[Reason]:
    """What a request takes along."""
    parts = {"reach.query": sending.queries, "reach.data": sending.data, "reach.header": sending.headers}
    parts["reach.body"] = (sending.body,) if sending.body else ()
    return [Reason(code, pairs=written_pairs(pairs)) for code, pairs in parts.items() if pairs]


def written_selectors(selectors: Iterable[Selector]) -> Reason:
    def written(one: Selector) -> str:
        parts = {"from": ".".join(one.source), one.kind: one.query, "regex": one.regex, "like": one.like}
        parts["attr"] = one.attribute
        return " ".join(f"{name}={value!r}" for name, value in parts.items() if value) or Reason("reach.its_scope")

    return Reason("reach.any_of", parts=list(map(written, selectors)))
