"""What is searched, and the terms under which a full-text engine files it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from webant.values.search_tokens import GAP, tokens_of, with_gaps_at_breaks

KINDS = ("page", "pdf", "mp3", "image", "record")

# A mark is a term that no text can hold. It begins with one of these.
NAMED, STRONG, KIND, HOST, SAMPLED = MARKS = "^", "*", "=", "@", "%"
"""A word of the title or of a link; that, or a heading's or a frequent one; the two filters; a fair sample."""
SAMPLE_ONE_IN = 32
_SHORT = 4


class Document(NamedTuple):
    url: str
    title: str
    text: str
    headings: str = ""
    """A line each, like the next two."""
    anchors: str = ""
    fields: str = ""
    page: str = ""
    """Where an image or record was found."""
    is_wrapped: bool = False
    """Whether a line of its text may end inside a Chinese word, as in a PDF."""


class Body(NamedTuple):
    """A document's tokens. Each part begins and ends with a gap, and all but the text have one after each line."""

    title: str
    headings: str
    anchors: str
    fields: str
    address: str
    text: str

    @classmethod
    def of(cls, document: Document) -> "Body":
        # An image or record is not named by its address, which may be that of a page with many.
        path = "" if document.page else document.url.partition("?")[0].rstrip("/")
        name = unquote(path.rpartition("/")[2]) if path.count("/") > 2 else ""
        address = name.rpartition(".")[0] or name
        text = document.text if document.is_wrapped else with_gaps_at_breaks(document.text)
        lined = (document.title, document.headings, document.anchors, document.fields, address)
        parts = [*(part.splitlines() for part in lined), [text]]
        return cls(*(f" {GAP} ".join(["", *filter(None, map(tokens_of, lines)), ""]) for lines in parts))

    @classmethod
    def read(cls, stored: str) -> "Body":
        return cls(*stored.split("\t"))

    @property
    def stored(self) -> str:
        return "\t".join(self)


def number_of(*parts: object) -> int:
    """A hash that fits a BIGINT."""
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=8).digest()) >> 1


def pairs_of(tokens: Sequence[str]) -> list[str]:
    """Neighbours that are both short, as one term each. Common words are short, and so is every Chinese token."""
    return [f"{a}_{b}" for a, b in pairwise(tokens) if len(a) <= _SHORT >= len(b) and a != GAP != b]


def host_mark(host: str) -> str:
    return f"{HOST}{number_of(host.lower()):x}"


def _hosts(url: str) -> list[str]:
    """Without and with the port."""
    try:
        place = urlsplit(url)
        port = place.port or {"http": 80, "https": 443, "ftp": 21}.get(place.scheme)
    except ValueError:
        return []
    return [place.hostname, f"{place.hostname}:{port}"] if place.hostname else []


def labels_of(kind: str, document: Document) -> str:
    """The marks that do not come from the words."""
    hosts = dict.fromkeys([*_hosts(document.url), *_hosts(document.page)])
    is_sampled = number_of(document.url, document.title, document.text[:100]) % SAMPLE_ONE_IN == 0
    return " ".join([KIND + kind, *map(host_mark, hosts), *[SAMPLED] * is_sampled])


def extra_terms(body: Body, labels: str) -> list[str]:
    """All its terms but the plain tokens, each once, labels first."""

    def terms(*parts: str) -> Iterable[str]:
        tokens = "".join(parts).split()
        return dict.fromkeys(tokens + pairs_of(tokens))

    text = body.text.split()
    pairs = pairs_of(text)
    often = 2 + len(text) ** 0.5 / 12
    frequent = [term for term, count in Counter(text + pairs).items() if count >= often]
    named, headed = terms(body.title, body.anchors, body.address), terms(body.headings, body.fields)
    strong = dict.fromkeys([*named, *headed, *frequent])
    return [
        *labels.split(),
        *(NAMED + term for term in named),
        *(STRONG + term for term in strong),
        *dict.fromkeys([term for term in strong if "_" in term] + pairs),
    ]
