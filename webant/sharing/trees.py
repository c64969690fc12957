"""The files of a pack, a folder or a commit, and the rules among them. Nothing in a tree is trusted."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from webant.errors import Mistake, quoted, suggestion
from webant.language.file_names import UNSAFE, folded, safe_part
from webant.language.markup import LARGEST_RULE
from webant.reasons import Reason
from webant.sharing.names import name_in

LARGEST = 100_000_000
"""In bytes: a pack, also once unpacked, and a rule with its saved pages."""
MOST_PAGE_FILES = 2000
MOST_RULES = 500
MOST_FILES = 50_000
PAGES = ".pages"
_LITTER = re.compile(r"\..*|__MACOSX|__pycache__|thumbs\.db|desktop\.ini|.*~", re.IGNORECASE | re.DOTALL)
_SAVED = (".json", ".html", ".htm", ".xml", ".csv", ".txt", ".pdf", ".mp3", ".bin")
_MADE_IN_A_PROJECT = ("out", "build")


@dataclass(frozen=True)
class Bundle:
    """A rule's file and those of its saved pages, in memory, so that they cannot change once they are checked."""

    source: bytes
    pages: Mapping[str, bytes]

    def files(self, name: str) -> dict[str, bytes]:
        """By their paths, for a rule that is called `name`."""
        return {f"{name}.xml": self.source} | {f"{name}{PAGES}/{one}": self.pages[one] for one in sorted(self.pages)}


def is_litter(name: str) -> bool:
    """What systems and editors leave in a folder, and all that is hidden."""
    return bool(_LITTER.fullmatch(name))


def is_plain(name: str) -> bool:
    """Whether it names a file, and the same one, on Linux, Windows and macOS."""
    return name.isprintable() and bool(name) and not UNSAFE.search(name) and safe_part(name) == name


@dataclass(frozen=True)
class Tree:
    name: str
    """What messages call it."""
    sizes: Mapping[str, int | None]
    """By path, with / between its parts. None for what is no file, such as a link."""
    read: Callable[[Sequence[str]], list[bytes]]
    only: str | None = None
    """The file that was named itself, and counts as a rule whatever it holds."""

    @cached_property
    def rules(self) -> dict[str, bytes]:
        """The XML files that begin with <rule>, by path. Raises Mistake if there is none."""
        if self.only:
            return {self.only: self.read([self.only])[0]}
        paths = sorted(
            path
            for path, size in self.sizes.items()
            if path.lower().endswith(".xml") and size is not None and size <= LARGEST_RULE
            if not any(is_litter(part) or part.lower().endswith(PAGES) for part in path.split("/"))
        )
        if len(paths) > MOST_RULES or sum(self.sizes[path] or 0 for path in paths) > LARGEST:
            raise Mistake(Reason("sharing.too_much_xml", name=self.name, most_rules=MOST_RULES, largest=LARGEST))
        found = {path: data for path, data in zip(paths, self.read(paths), strict=True) if name_in(data) is not None}
        if not found:
            raise Mistake(Reason("sharing.holds_no_rule", name=self.name))
        return found

    def choose(self, wanted: str) -> str:
        """The path of the rule with this path, file name or name."""
        ways: list[Callable[[str], str | None]] = [
            str,
            lambda path: name_in(self.rules[path]),
            lambda path: PurePosixPath(path).stem,
            lambda path: PurePosixPath(path).name,
        ]
        for way in ways:
            found = [path for path in self.rules if way(path) == wanted]
            if len(found) > 1:
                raise Mistake(
                    Reason(
                        "sharing.ambiguous_rule", name=self.name, wanted=quoted(wanted), quoted=list(map(quoted, found))
                    )
                )
            if found:
                return found[0]
        known = {" ".join((name_in(data) or path)[:100].split()) for path, data in self.rules.items()}
        raise Mistake(
            Reason("sharing.unknown_rule", name=self.name, wanted=quoted(wanted), remedy=suggestion(wanted, known))
        )

    @cached_property
    def _paths_under(self) -> dict[str, list[str]]:
        """By the folded path of each folder of saved pages. A link in such a folder's place is listed too."""
        found = defaultdict(list)
        for path in self.sizes:
            if folder := re.match(rf".*?\{PAGES}(?=/|\Z)", folded(path), re.DOTALL):
                found[folder[0]].append(path)
        return found

    def bundle(self, rule: str) -> Bundle:
        """Raises Mistake if its saved pages are not a flat folder of plain files. Other kinds are left out."""
        paths: dict[str, str] = {}
        for path in self._paths_under.get(folded(str(PurePosixPath(rule).with_suffix(PAGES))), ()):
            *inside, last = path.split("/")[rule.count("/") + 1 :] or [""]
            if any(map(is_litter, (*inside, last))):
                continue
            if self.sizes[path] is None:
                raise Mistake(Reason("sharing.page_is_link", name=self.name, path=quoted(path)))
            if inside or not is_plain(last):
                raise Mistake(Reason("sharing.page_unfit_name", name=self.name, path=quoted(path)))
            # Any other file, such as a conftest.py, might be run by some tool in the project.
            if last.lower().endswith(_SAVED) and paths.setdefault(folded(last), path) != path:
                raise Mistake(Reason("sharing.page_name_clash", name=self.name, path=quoted(path)))
        if len(paths) > MOST_PAGE_FILES or sum(self.sizes[path] or 0 for path in paths.values()) > LARGEST:
            raise Mistake(
                Reason("sharing.pages_too_large", name=self.name, most_page_files=MOST_PAGE_FILES, largest=LARGEST)
            )
        names = (unicodedata.normalize("NFC", path.rpartition("/")[2]) for path in paths.values())
        return Bundle(self.rules[rule], dict(zip(names, self.read(list(paths.values())), strict=True)))


def folder_tree(folder: Path, only: str | None = None) -> Tree:
    """With `only`, just that file of the folder and its saved pages. No link inside is followed. Raises OSError."""

    def entries(path: str) -> Iterator[tuple[str, int | None]]:
        waiting = [path]
        for inner in waiting:
            is_project = (folder / inner / "scrapy.cfg").exists()
            with os.scandir(folder / inner) as found:
                for entry in found:
                    if is_litter(entry.name) or (is_project and entry.name in _MADE_IN_A_PROJECT):
                        continue
                    if only and not inner and folded(entry.name) != folded(Path(only).with_suffix(PAGES).name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(f"{inner}{entry.name}/")
                    else:
                        yield inner + entry.name, entry.stat().st_size if entry.is_file(follow_symlinks=False) else None

    def read(paths: Sequence[str]) -> list[bytes]:
        return [read_most(folder / path, LARGEST_RULE + 1 if path == only else LARGEST) for path in paths]

    sizes = {}
    for path, size in entries(""):
        sizes[path] = size
        if len(sizes) > MOST_FILES:
            raise Mistake(Reason("sharing.folder_too_many_files", folder=folder, most_files=MOST_FILES))
    return Tree(str(folder / (only or "")), sizes, read, only)


def read_most(file: Path, most: int) -> bytes:
    """Raises Mistake."""
    try:
        with file.open("rb") as opened:
            return opened.read(most)
    except OSError as error:
        raise Mistake(Reason("sharing.cannot_read", file=file, error=error.strerror)) from error
