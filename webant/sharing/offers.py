"""Installing takes two steps: an offer is made and shown, and then that very offer is accepted."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from pathlib import Path

from webant.errors import Mistake, Trouble
from webant.job.inputs.rule_download import NotServed
from webant.job.inputs.rule_folders import folder_for_new_rules
from webant.language.file_names import folded
from webant.language.model import Rule
from webant.reasons import Reason
from webant.sharing.names import NameTaken, check_name, name_in, renamed
from webant.sharing.origins import Fetcher, Supply
from webant.sharing.proof import Proof, prove
from webant.sharing.receipts import ENDING, Receipt, digest, digest_of
from webant.sharing.rule_files import holding, place, take_away
from webant.sharing.rule_list import Listed, checked, list_rules
from webant.sharing.trees import PAGES, Bundle


@dataclass(frozen=True)
class Parcel:
    """All that `accept` needs of an offer. Unlike a compiled rule, it can be handed to another process."""

    name: str
    bundle: Bundle
    receipt: Receipt
    folder: Path
    proof: Proof
    found: Mapping[str, str | None]
    """The digests of the files that it would write or delete, as they were when it was made."""
    replaces: Listed | None = None
    overwrites: tuple[str, ...] = ()
    """The user's own changes that would be lost."""
    notes: tuple[Reason, ...] = ()

    @property
    def file(self) -> Path:
        return self.folder / f"{self.name}.xml"

    @property
    def digest(self) -> str:
        """Of the rule and its saved pages."""
        parts = (path.encode() + sha256(data).digest() for path, data in self.bundle.files(self.name).items())
        return sha256(b"".join(parts)).hexdigest()[:32]

    @property
    def is_current(self) -> bool:
        """Whether the same files are installed already, from the same place. They may have been edited since."""
        old, new = self.replaces and self.replaces.receipt, self.receipt
        is_same = bool(old and old.files == new.files and old.origin == replace(new.origin, commit=old.origin.commit))
        return is_same and all(self.found[path] is not None for path in new.files)


@dataclass(frozen=True, kw_only=True)
class Offer(Parcel):
    """A rule that has been checked and tested. Making it has changed nothing."""

    rule: Rule
    old_rule: Rule | None = None
    """That of `replaces`. None too if it has faults."""

    def parcel(self) -> Parcel:
        parts = {one.name: getattr(self, one.name) for one in fields(Parcel)}
        # The copy has not read its rule.
        return replace(Parcel(**parts), replaces=self.replaces and replace(self.replaces))


def offer_new(supply: Supply, path: str, name: str | None = None) -> Offer:
    """For the rule at `path` among `supply.tree.rules`, under its own name or `name`. Raises Mistake.

    That includes a name which another rule has. Adding the same again gives an offer that `is_current`.
    """
    folder, listed = folder_for_new_rules(), list_rules()
    offer = _offer(supply, path, name, folder)
    name = offer.name
    if same := next((one for one in listed if one.name == name and one.folder == folder and one.receipt), None):
        if not (again := replace(offer, replaces=same)).is_current:
            assert same.receipt
            raise NameTaken(Reason("sharing.installed_already", name=name, origin=same.receipt.origin.described))
        return again
    notes = _refuse_taken(name, folder, listed)
    if in_the_way := _overwritten(offer, {}):
        raise NameTaken(Reason("sharing.in_way_of_install", path=folder / in_the_way[0]))
    if Path("out", name).exists():
        notes.append(Reason("sharing.job_folder_exists", name=name))
    return replace(offer, notes=tuple(notes))


def offer_update(installed: Listed, fetcher: Fetcher, source: str | None = None, ref: str | None = None) -> Offer:
    """From where it came, or from `source`. A `ref` takes the place of the recorded one. Raises Mistake."""
    old = installed.receipt
    assert old
    origin = old.origin
    if source is None and origin.kind == "upload":
        raise Mistake(Reason("sharing.was_uploaded", name=installed.name))
    is_git = origin.kind == "git" and source is None
    try:
        supply = fetcher.supply(source or origin.location, ref or (origin.ref if is_git else None), is_git=is_git)
    except NotServed as error:
        remedy = Reason("sharing.update_from", name=installed.name)
        raise Mistake(Reason.joined([Reason.of(error), remedy], "; ")) from None
    return offer_instead(installed, supply)


def offer_instead(installed: Listed, supply: Supply) -> Offer:
    """An update from this supply. The rule keeps the name that it has here. Raises Mistake."""
    old, rules = installed.receipt, supply.tree.rules
    assert old
    is_other = (supply.origin.kind, supply.origin.location) != (old.origin.kind, old.origin.location)
    if old.path in rules:
        path = old.path
    else:
        path = next(iter(rules)) if is_other and len(rules) == 1 else supply.tree.choose(old.called)
    offer = _offer(supply, path, installed.name, Path(str(installed.folder)), old.files)
    old_rule = None
    with suppress(Mistake):
        old_rule = installed.rule
    called = offer.receipt.called
    notes = (Reason("sharing.renamed_at_source", called=called, before=old.called),) * (called != old.called)
    return replace(offer, replaces=installed, old_rule=old_rule, overwrites=_overwritten(offer, old.files), notes=notes)


def accept(offer: Parcel, *, overwrite: bool = False, ignore_tests: bool = False) -> None:
    """Install it. Raises Mistake as `refuse_unfit` does, and Trouble if its files have changed since it was made."""
    refuse_unfit(offer, overwrite=overwrite, ignore_tests=ignore_tests)
    name, listed = offer.name, list_rules()
    with holding(offer.folder):
        if _digests(offer.folder, offer.found) != offer.found:
            raise Trouble(Reason("sharing.changed_meanwhile", file=offer.file))
        if not offer.replaces:
            _refuse_taken(name, offer.folder, listed)
        place(offer.folder, name, offer.bundle.files(name), offer.receipt)


def refuse_unfit(offer: Parcel, *, overwrite: bool = False, ignore_tests: bool = False) -> None:
    if offer.proof.failures and not ignore_tests:
        raise Trouble(Reason("sharing.fails_own_pages", name=offer.name))
    if offer.overwrites and not overwrite:
        raise _changed(offer.folder, offer.overwrites)


def remove(installed: Listed, *, force: bool = False) -> list[Path]:
    """Delete what was installed, and give the saved pages of the user's own, which stay. Raises Mistake or Trouble."""
    folder = Path(str(installed.folder))
    with holding(folder):
        now = replace(installed)
        if not now.receipt:
            raise Mistake(Reason("sharing.not_installed_by_us", file=now.file))
        if now.edited and not force:
            raise _changed(folder, now.edited)
        take_away(folder, now.name, now.receipt)
    return sorted((folder / (now.name + PAGES)).glob("*"))


def _changed(folder: Path, paths: Iterable[str]) -> Mistake:
    return Mistake(Reason("sharing.would_lose_changes", files=[folder / path for path in paths]))


def _offer(supply: Supply, path: str, name: str | None, folder: Path, old_paths: Iterable[str] = ()) -> Offer:
    tree = supply.tree
    bundle, place = tree.bundle(path), tree.name if tree.only else f"{tree.name}: {path}"
    rule = checked(bundle.source, place)
    called = rule.name
    check_name(name or called)
    if name and name != called:
        bundle = replace(bundle, source=renamed(bundle.source, name))
        rule = checked(bundle.source, place)
        assert rule.name == name
    files = {path: digest(data) for path, data in bundle.files(rule.name).items()}
    found = _digests(folder, (*files, *old_paths, rule.name + ENDING))
    receipt = Receipt(supply.origin, path, called, files)
    return Offer(rule.name, bundle, receipt, folder, prove(rule, bundle), found, rule=rule)


def _digests(folder: Path, paths: Iterable[str]) -> dict[str, str | None]:
    return {path: digest_of(folder / path) for path in paths}


def _overwritten(offer: Offer, installed: Mapping[str, str]) -> tuple[str, ...]:
    new = offer.receipt.files
    return tuple(
        path for path in {**new, **installed} if offer.found[path] not in (None, installed.get(path), new.get(path))
    )


def _refuse_taken(name: str, folder: Path, listed: Iterable[Listed]) -> list[Reason]:
    """By a file's name, which a run is asked for by, or by the name in a file, which is that of its job folder.

    A project may have its own copy of what the user has installed for all folders. The result says so.
    """
    notes = []
    for one in listed:
        names = [one.name]
        with suppress(Mistake):
            names.append(name_in(one.source) or "")
        if folded(name) in map(folded, names):
            if not (one.is_users and one.kind == "installed" and one.folder != folder):
                kind = Reason("sharing.the_kind", kind=one.kind_in_words)
                which = Reason("sharing.your_own") if one.kind == "own" else kind
                raise NameTaken(Reason("sharing.name_taken_at_install", name=name, which=which, file=one.file))
            notes.append(Reason("sharing.takes_place", file=one.file))
    return notes
