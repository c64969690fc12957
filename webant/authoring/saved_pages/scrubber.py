"""Takes out of a page, before it is saved, whatever would let its reader into the site or tell of this machine."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import md5, sha1, sha256
from urllib.parse import unquote

from webant.job.policy.secret_spellings import replaced, spellings
from webant.job.policy.secrets import STAND_IN, Secrets

_SHORTEST = 4
_ALWAYS = r"[cx]srf|authenticity|formhash|nonce|sess(?:ion)?[_-]?(?:id|key|token)|sesskey|verificationtoken"
_SIGNED_IN = r"token|secret|passw|api[_-]?key|access[_-]?key|auth(?!or)|session|viewstate|jwt|(?<![a-z])sid(?![a-z])"
_PAGING = re.compile(r"page|next|prev|continu|cursor", re.IGNORECASE)
_VALUE = r"[\w+/%.~:\\-]{8,4000}+={0,2}"
_QUOTE = r"""(?:\\?["']|&quot;|&\#0?3[49];)?"""
_PAIR = re.compile(rf"(?<![\w-])([\w-]{{3,60}}+){_QUOTE}\s?[:=]\s?{_QUOTE}(?=({_VALUE}))", re.ASCII)
_TAG = re.compile(r"<(?:input|meta)\b[^<>]*>", re.IGNORECASE)
_TAG_NAME = re.compile(r"""\s(?:name|id)\s*=\s*["']?([^"'\s>]*)""", re.IGNORECASE)
_TAG_VALUE = re.compile(r"""\s(?:value|content)\s*=\s*["']?([^"'\s>]{8,})""", re.IGNORECASE)
_JWT = re.compile(r"\beyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+", re.ASCII)
_COOKIE = re.compile(r"""=\s*"?([^;,"\s]{8,})""")
_A_WORD_OR_PLACE = re.compile(r"[A-Z]?[a-z_.-]*|\d{,11}|[\d:.-]+T[\d:.+Z-]+|(?:https?:|\\?/).*|webant-hidden-.*")


def mask(name: str) -> str:
    """What stands for a secret param or a login's token. It needs no escaping anywhere."""
    return f"webant-hidden-{md5(name.encode()).hexdigest()[:8]}"


class Scrubber:
    """Each secret gets a mask of its own, so that what was equal stays equal and the saved page reads as it did.

    `secrets` are by name. `places` maps local paths and their URLs to what stands for them.
    """

    def __init__(self, secrets: Mapping[str, str], places: Mapping[str, str], *, is_signed_in: bool) -> None:
        self._secrets, self._is_signed_in = secrets, is_signed_in
        self._named = re.compile(f"{_ALWAYS}|{_SIGNED_IN}" if is_signed_in else _ALWAYS, re.IGNORECASE)
        self._masks = dict(places)
        self._patterns: list[tuple[re.Pattern[str], str]] | None = None
        for name, secret in secrets.items():
            self._masks |= dict.fromkeys(filter(None, [secret, *_encoded(secret, "utf-8")]), mask(name))

    def learn_stand_ins(self, secrets: Secrets, origin: str) -> None:
        for name, stand_in in secrets.stand_ins(origin).items():
            self._add(stand_in, mask(name))

    def learn_cookies(self, header: str) -> None:
        """From a Cookie header, or the first pair of a Set-Cookie."""
        for value in _COOKIE.findall(header):
            self._add_token(value)

    def learn_text(self, text: str, encoding: str = "utf-8") -> None:
        """Find the tokens of forms and sessions by their names."""
        for name, secret in self._secrets.items():
            for form in _encoded(secret, encoding):
                self._add(form, mask(name))
        pairs = _PAIR.findall(text)
        for tag in _TAG.findall(text):
            pairs += [(name, value) for name in _TAG_NAME.findall(tag) for value in _TAG_VALUE.findall(tag)]
        for name, value in pairs:
            if self._named.search(name) and not _PAGING.search(name):
                self._add_token(value.rstrip("\\.:"))
        for token in [*STAND_IN.findall(text), *(_JWT.findall(text) if self._is_signed_in else ())]:
            self._add(token)

    def _add_token(self, value: str) -> None:
        if not _A_WORD_OR_PLACE.fullmatch(value) or (value.isalpha() and len(value) >= 20):
            self._add(unquote(value.replace("\\/", "/")))
            self._add(value)

    def _add(self, secret: str, its_mask: str | None = None) -> None:
        if secret not in self._masks:
            self._masks[secret], self._patterns = its_mask or f"webant-hidden-{len(self._masks):08}", None

    def scrub(self, text: str) -> str:
        if self._patterns is None:
            self._patterns = [(_pattern(secret), its_mask) for secret, its_mask in self._masks.items()]
        return replaced(
            text, ((*one.span(), its_mask) for pattern, its_mask in self._patterns for one in pattern.finditer(text))
        )


def _pattern(secret: str) -> re.Pattern[str]:
    either = spellings(secret)
    return re.compile(either if len(secret) >= _SHORTEST else rf"(?<![\w<&/-]){either}(?![\w>-])")


def _encoded(secret: str, encoding: str) -> Iterable[str]:
    """The forms that a site may repeat it in, beyond escaped ones: hex, digests and base64."""
    if len(secret) < _SHORTEST:
        return ()
    data = secret.encode(encoding if not encoding.startswith("utf") else "utf-8", errors="replace")
    in_hex = [data.hex(), *(digest(data).hexdigest() for digest in (md5, sha1, sha256))]
    return [*in_hex, *map(str.upper, in_hex), *_in_base64(data)]


def _in_base64(data: bytes) -> Iterator[str]:
    """The characters that depend on these bytes alone, wherever they stand in a longer text."""
    for before in range(3):
        text = b64encode(bytes(before) + data).decode()[-(-before * 4 // 3) : (before + len(data)) * 4 // 3]
        yield from (text, text.replace("+", "-").replace("/", "_"))
