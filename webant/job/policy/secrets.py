"""Keeps secrets out of everything but the requests that need them.

Wherever a secret would be stored or shown, there is a stand-in for it instead. A stand-in is made for one origin, and
turns back into the secret only on the wire to that origin, so a page cannot use one to send the secret elsewhere.
"""

import hmac
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from webant.job.policy.secret_spellings import (
    MOST_BYTES_TO_A_CHARACTER,
    apart,
    byte_pattern,
    encodings_for,
    replaced,
    spellings,
)
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import Value

_PREFIX = "webant-secret-"
STAND_IN = re.compile(rf"{_PREFIX}[0-9a-f]{{16}}")
_COOKIE = re.compile(r"(?:^|; ?)([\w.-]+)=([^;]+)")
_SHORTEST = 4
_COULD_BE_ANY_WORD = re.compile(r".{0,7}|[A-Za-z]{0,11}|\d{0,11}", re.DOTALL)


class Secrets:
    """`salt` is the job's own, so that stand-ins stay the same from run to run and cannot be guessed."""

    def __init__(self, values: Mapping[str, str], names: Iterable[str], salt: bytes) -> None:
        self.values: dict[str, str] = {}
        self.names = tuple(names)
        self._salt = salt
        self.cookie_names: set[str] = set()
        """Those in a secret that is a Cookie header's value."""
        self._sealed: dict[str, tuple[str, bool]] = {}
        """The name of each secret, and whether it could be any word."""
        self._hidden: dict[str, re.Pattern[str]] = {}
        self.digest = hmac.new(salt, repr(sorted(values.items())).encode(), "sha256").hexdigest()
        """Tells the operator's secrets from others."""
        self.learn(values)

    def learn(self, values: Mapping[str, str], *, are_tokens: bool = False) -> None:
        """Take secrets, or the tokens of a new login. Earlier tokens stay hidden.

        A secret that could be any word or number of a page is looked for only as a query's value, and such a token,
        which is a user's number or name rather than a key, not at all.
        """
        # Each cookie in a Cookie header's value may turn up by itself.
        cookies = {f"{name}.{key}": part for name, secret in values.items() for key, part in _COOKIE.findall(secret)}
        self.cookie_names.update(name.partition(".")[2] for name in cookies)
        values = {**values, **{name: part for name, part in cookies.items() if not _COULD_BE_ANY_WORD.fullmatch(part)}}
        self.values.update(values)
        for name, secret in values.items():
            is_plain = _COULD_BE_ANY_WORD.fullmatch(secret)
            if len(secret) >= _SHORTEST and not (is_plain and are_tokens):
                self.hide(secret)
                self._sealed[secret] = (name, bool(is_plain))

    def hide(self, secret: str) -> None:
        self._hidden[secret] = re.compile(spellings(secret))

    def redact(self, text: str) -> str:
        """For a message or a log line."""
        found = (one for pattern in self._hidden.values() for one in pattern.finditer(text))
        return replaced(text, ((*one.span(), "[secret]") for one in found))

    def redacted(self, reason: Reason) -> Reason:
        return Reason.of(reason).with_texts(self.redact)

    def stand_ins(self, origin: str) -> dict[str, str]:
        return {name: self._stand_in(name, origin) for name in self.names}

    def _stand_in(self, name: str, origin: str) -> str:
        return _PREFIX + hmac.new(self._salt, f"{name} {origin}".encode(), "sha256").hexdigest()[:16]

    def seal(self, data: bytes, origin: str) -> bytes:
        """What an origin sent, with stand-ins where it repeats a secret, as APIs do in the link to a next page."""
        return replaced(data, self._found(data, origin))

    def seal_start(self, data: bytes, origin: str) -> tuple[bytes, int]:
        """For data that goes on: as much of it as no later byte can change, sealed, and how much of it that was."""
        longest = MOST_BYTES_TO_A_CHARACTER * (max(map(len, self._sealed), default=0) + 2)
        sure = len(data) - longest
        # A plain word is known by the equals sign before it, so the two stay together.
        places = [one for one in apart(self._found(data, origin)) if one[0] < sure + MOST_BYTES_TO_A_CHARACTER]
        used = max(sure, places[-1][1] if places else 0)
        return replaced(data[:used], places), used

    def _found(self, data: bytes, origin: str) -> Iterator[tuple[int, int, bytes]]:
        for secret, (name, is_plain) in self._sealed.items():
            places = sorted(
                (*one.span(1), encoding)
                for encoding in encodings_for(data)
                for one in byte_pattern(secret, encoding, as_value=is_plain).finditer(data)
            )
            done = 0
            for start, end, encoding in places:
                # Latin text in one byte order also reads as the other, a byte further on. Either stand-in fits.
                if start >= done:
                    done = end
                    yield start, end, self._stand_in(name, origin).encode(encoding)

    def fill(self, text: str, origin: str, escape: Callable[[str], str] = str) -> str:
        """A part of a request to this origin, as it goes on the wire."""
        if _PREFIX not in text:
            return text
        host, port = urls.host_and_port(origin)
        # What was meant for a site over http may go to it over https.
        origins = [origin, *([f"http://{host}"] if origin.startswith("https") and port == 443 else [])]
        known = {self._stand_in(name, one): secret for one in origins for name, secret in self.values.items()}
        return STAND_IN.sub(lambda found: escape(known[found[0]]) if found[0] in known else found[0], text)


class Seal(NamedTuple):
    """For what one origin has sent."""

    secrets: Secrets
    origin: str

    def value(self, value: Value) -> Value:
        """With stand-ins in all its texts."""
        if isinstance(value, dict):
            return {name: self.value(one) for name, one in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        if isinstance(value, str):
            return self.secrets.seal(value.encode(errors="replace"), self.origin).decode(errors="replace")
        return value
