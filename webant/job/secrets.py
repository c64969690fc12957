"""Keeps secrets out of everything but the requests that need them.

Wherever a secret would be stored or shown, there is a stand-in for it instead. A stand-in is made for one origin, and
turns back into the secret only on the wire to that origin, so a page cannot use one to send the secret elsewhere.
"""

import hmac
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from urllib.parse import quote, quote_plus

from webant.values import urls

_PREFIX = "webant-secret-"
_STAND_IN = re.compile(rf"{_PREFIX}[0-9a-f]{{16}}")
_SHORTEST = 4
_COULD_BE_ANY_WORD = re.compile(r".{0,7}|[A-Za-z]{0,15}|\d{0,11}", re.DOTALL)


def _spellings(secret: str) -> list[str]:
    quoted = [quote(secret, safe=""), quote_plus(secret), quote(secret)]
    in_json = json.dumps(secret)[1:-1]
    lower = [re.sub("%..", lambda escape: escape[0].lower(), one) for one in quoted]
    forms = {secret, *quoted, *lower, html.escape(secret), in_json, in_json.replace("/", "\\/"), repr(secret)[1:-1]}
    return sorted(forms, key=len, reverse=True)


class Secrets:
    """`salt` is the job's own, so that stand-ins stay the same from run to run and cannot be guessed."""

    def __init__(self, values: Mapping[str, str], names: Iterable[str], salt: bytes) -> None:
        self.values: dict[str, str] = {}
        self.names = tuple(names)
        self._salt = salt
        self._patterns: dict[str, tuple[str, re.Pattern[bytes]]] = {}
        self._hidden: set[str] = set()
        self.learn(values)

    def learn(self, values: Mapping[str, str], *, are_tokens: bool = False) -> None:
        """Take secrets, or the tokens of a new login. Earlier tokens stay hidden.

        A secret that could be any word or number of a page is looked for only as a query's value, and such a token,
        which is a user's number or name rather than a key, not at all.
        """
        self.values.update(values)
        for name, secret in values.items():
            is_plain = _COULD_BE_ANY_WORD.fullmatch(secret)
            if len(secret) >= _SHORTEST and not (is_plain and are_tokens):
                self.hide(secret)
                either = "|".join(map(re.escape, _spellings(secret)))
                pattern = rf"(?<=\w=)(?:{either})(?![\w%.+-])" if is_plain else either
                self._patterns[secret] = (name, re.compile(pattern.encode()))

    def hide(self, secret: str) -> None:
        self._hidden.update(_spellings(secret))

    def redact(self, text: str) -> str:
        """For a message or a log line."""
        for spelling in sorted(self._hidden, key=len, reverse=True):
            text = text.replace(spelling, "[secret]")
        return text

    def stand_ins(self, origin: str) -> dict[str, str]:
        return {name: self._stand_in(name, origin) for name in self.names}

    def _stand_in(self, name: str, origin: str) -> str:
        return _PREFIX + hmac.new(self._salt, f"{name} {origin}".encode(), "sha256").hexdigest()[:16]

    def seal(self, data: bytes, origin: str) -> bytes:
        """What an origin sent, with stand-ins where it repeats a secret, as APIs do in the link to a next page."""
        for name, pattern in self._patterns.values():
            data = pattern.sub(self._stand_in(name, origin).encode(), data)
        return data

    def fill(self, text: str, origin: str, escape: Callable[[str], str] = str) -> str:
        """A part of a request to this origin, as it goes on the wire."""
        if _PREFIX not in text:
            return text
        host, port = urls.host_and_port(origin)
        # What was meant for a site over http may go to it over https.
        origins = [origin, *([f"http://{host}"] if origin.startswith("https") and port == 443 else [])]
        known = {self._stand_in(name, one): secret for one in origins for name, secret in self.values.items()}
        return _STAND_IN.sub(lambda found: escape(known[found[0]]) if found[0] in known else found[0], text)
