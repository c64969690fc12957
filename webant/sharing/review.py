"""Fetches, checks and tests what is to be imported. It runs in a process of its own, and installs nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import unified_diff

from webant.authoring.importing.converting import import_sitemap
from webant.authoring.saved_pages.replay import replay
from webant.errors import Mistake, Trouble
from webant.job.inputs.rule_loader import ZIP_MARK
from webant.job.inputs.saved_folder import folder_of
from webant.language.model import About
from webant.reasons import Reason
from webant.sharing.changes import Change, credit_changes, reach_changes
from webant.sharing.editor_text import text_in
from webant.sharing.names import NameTaken, name_in
from webant.sharing.offers import Offer, Parcel, offer_instead, offer_new, offer_update
from webant.sharing.origins import Fetcher, Supply, fetched, uploaded
from webant.sharing.reach.reach import Reach, reach
from webant.sharing.rule_list import checked, find_installed
from webant.sharing.trees import LARGEST
from webant.values.codec import Value

_TELLING = 100_000
_MOST_COMPARED = 6000


@dataclass(frozen=True)
class Wish:
    """Either `data`, which a file named `place` held, or an address in `place`, which may hold credentials."""

    place: str = field(repr=False)
    data: bytes | None = field(default=None, repr=False)
    ref: str | None = None
    only: str | None = None
    """The one rule that is wanted of several."""
    name: str | None = None
    update: str | None = None
    """The installed rule to replace. With no `place`, it is fetched from where it came."""


@dataclass(frozen=True)
class Offered:
    parcel: Parcel
    about: About
    reach: Reach
    text: str
    changes: list[Change] | None
    """None unless it replaces a sound rule."""
    lines: list[str]


@dataclass(frozen=True)
class Refused:
    path: str
    name: str
    reason: Reason
    is_taken: bool


@dataclass
class Review:
    wish: Wish
    offered: list[Offered] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    """What a sitemap's rule does not carry over."""


def review(wish: Wish) -> Review:
    """Raises Mistake if nothing can be had from the source. One faulty rule does not keep out the others."""
    found = Review(wish)
    if wish.update and wish.data is None:
        with Fetcher() as fetcher:
            offer = offer_update(find_installed(wish.update), fetcher, wish.place or None, wish.ref)
            return Review(wish, [_offered(offer)])
    with _supply(found) as supply:
        if wish.update:
            found.offered.append(_offered(offer_instead(find_installed(wish.update), supply)))
            return found
        for path in [supply.tree.choose(wish.only)] if wish.only else supply.tree.rules:
            name = wish.name or name_in(supply.tree.rules[path]) or path
            try:
                found.offered.append(_offered(offer_new(supply, path, wish.name)))
            except (Mistake, Trouble) as error:
                found.refused.append(Refused(path, name, Reason.of(error), isinstance(error, NameTaken)))
            if sum(len(data) for one in found.offered for data in one.parcel.bundle.pages.values()) > LARGEST:
                raise Mistake(Reason("sharing.rules_too_large", largest=LARGEST))
    return found


@contextmanager
def _supply(found: Review) -> Iterator[Supply]:
    wish, data = found.wish, found.wish.data
    if data is None:
        with fetched(wish.place, wish.ref) as supply:
            yield supply
        return
    if not (data.startswith(ZIP_MARK) or _is_xml(data[:_TELLING])):
        imported = import_sitemap(data, wish.place)
        data, found.notes = imported.rule.encode(), [note.reason for note in imported.notes]
    yield uploaded(data, wish.place)


def _is_xml(start: bytes) -> bool:
    """A site's sitemap.xml is left to the importer of sitemaps, which explains the difference."""
    text = text_in(start).lstrip()
    return name_in(start) is not None or (text.startswith("<") and "sitemaps.org" not in text)


def _offered(offer: Offer) -> Offered:
    old, new, source = offer.old_rule, offer.rule, offer.bundle.source
    changes = credit_changes(old, new) + reach_changes(old, new) if old else None
    lines = changed_lines(offer.replaces.source, source) if offer.replaces and offer.file.is_file() else []
    return Offered(offer.parcel(), new.about, reach(new), text_in(source), changes, lines)


def changed_lines(old: bytes, new: bytes) -> list[str]:
    """Each begins with -, +, a blank or @. Very long files are not compared, and all their lines count as changed."""
    before, after = (text_in(one).split("\n") for one in (old, new))
    if before != after and len(before) + len(after) > _MOST_COMPARED:
        return [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return list(unified_diff(before, after, lineterm="", n=2))[2:]


def replayed(source: bytes, file: str, name: str) -> list[dict[str, Value]]:
    """This source on the saved pages of the rule `name`. Raises Mistake."""
    return [one.as_data() for one in replay(checked(source, file), folder_of(name))]
