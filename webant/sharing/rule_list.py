"""The rules that can be run by name."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources.abc import Traversable
from pathlib import Path

from webant.drivers.checks import check_drivers
from webant.errors import Mistake, Trouble, quoted, suggestion
from webant.job.inputs.rule_folders import Home, homes
from webant.job.inputs.rule_loader import find_rule, source_of
from webant.language.model import Rule
from webant.language.reader import read_rule
from webant.reasons import Reason
from webant.sharing.receipts import ENDING, Receipt, edited, read_receipt
from webant.sharing.rule_files import mend
from webant.sharing.trees import PAGES, Bundle, folder_tree, is_litter


def checked(source: bytes, file: str) -> Rule:
    """As a run would check it. Raises FaultyRule."""
    return read_rule(source, file, also=check_drivers)


@dataclass(frozen=True)
class Listed:
    """One rule's file. It is read only when a property needs that, and those raise Mistake."""

    name: str
    kind: str
    """own, installed, built-in, or package for one that another Python package brings."""
    folder: Traversable = field(repr=False)
    is_hidden: bool = False
    """Whether its name finds another rule first."""
    is_users: bool = False
    """Whether it is in the user's folder, which is not deployed."""

    @property
    def file(self) -> Traversable:
        return self.folder / f"{self.name}.xml"

    @property
    def kind_in_words(self) -> Reason:
        codes = {"own": "sharing.own", "installed": "sharing.installed_kind", "built-in": "sharing.built_in"}
        return Reason(codes.get(self.kind, "sharing.package"))

    @cached_property
    def source(self) -> bytes:
        try:
            if not self.file.is_file():
                raise Mistake(Reason("sharing.file_missing", file=self.file))
            return source_of(self.file)
        except OSError as error:
            raise Mistake(Reason("sharing.cannot_read", file=self.file, error=error.strerror)) from error

    @cached_property
    def rule(self) -> Rule:
        return checked(self.source, str(self.file))

    @cached_property
    def receipt(self) -> Receipt | None:
        return read_receipt(self.folder, self.name) if isinstance(self.folder, Path) else None

    @property
    def edited(self) -> list[str]:
        """The files that have been changed since they were installed."""
        return edited(Path(str(self.folder)), self.receipt) if self.receipt else []

    def bundle(self) -> Bundle:
        source, pages = self.source, self.folder / (self.name + PAGES)
        try:
            if isinstance(self.folder, Path):
                return folder_tree(self.folder, self.file.name).bundle(self.file.name)
            found = pages.iterdir() if pages.is_dir() else ()
            return Bundle(source, {one.name: one.read_bytes() for one in found if not is_litter(one.name)})
        except OSError as error:
            raise Mistake(Reason("sharing.cannot_read", file=pages, error=error.strerror)) from error


def list_rules() -> list[Listed]:
    """In the order in which a name is looked up."""
    found: list[Listed] = []
    names: set[str] = set()
    for home in _distinct_homes():
        folder, installed = home.folder, set()
        if isinstance(folder, Path):
            with suppress(Mistake, Trouble, OSError):
                mend(folder)
            with suppress(OSError):
                installed = {file.name.removesuffix(ENDING) for file in folder.glob(f"*{ENDING}")}
        for name in sorted({file.name.removesuffix(".xml") for file in home.rule_files()} | installed):
            kind = "installed" if name in installed else "own" if home.kind in ("project", "user") else home.kind
            found.append(Listed(name, kind, folder, name in names, home.kind == "user"))
            names.add(name)
    return found


def find(name: str) -> Listed:
    """By its name, or by the path of its file. Raises Mistake."""
    listed = list_rules()
    try:
        path = Path(name)
        if path.is_file():
            if path.suffix != ".xml":
                raise Mistake(Reason("sharing.not_xml_file", name=quoted(name)))
            same = (one for one in listed if one.name == path.stem and _place(one.folder) == _place(path.parent))
            return next(same, Listed(path.stem, "own", path.parent))
        for one in listed:
            if name in (one.name, one.file.name):
                return one
        find_rule(name)
    except OSError as error:
        raise Mistake(Reason("sharing.cannot_read_rule", name=quoted(name), error=error.strerror)) from error
    raise Mistake(Reason("sharing.not_a_file", name=quoted(name)))


def find_installed(name: str) -> Listed:
    """Also where another rule hides it. Raises Mistake."""
    listed = list_rules()
    named = [one for one in listed if name in (one.name, one.file.name, str(one.file))]
    if found := next((one for one in named if one.kind == "installed"), None):
        return found
    if named:
        raise Mistake(Reason("sharing.not_installed_by_us", file=named[0].file))
    known = [one.name for one in listed if one.kind == "installed"]
    raise Mistake(
        Reason("sharing.not_installed", name=quoted(name), remedy=suggestion(name, known, Reason("sharing.list_shows")))
    )


def _distinct_homes() -> Iterator[Home]:
    """In a clone, the project's rules are the built-in ones."""
    every = list(homes())
    built_in = {_place(home.folder) for home in every if home.kind == "built-in"}
    seen = set()
    for home in every:
        if (place := _place(home.folder)) not in seen:
            seen.add(place)
            yield Home("built-in", home.folder) if place in built_in else home


def _place(folder: Traversable) -> Path:
    return Path(str(folder)).resolve()
