"""The folder source: the files under a folder param."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from webant.drivers.grants import Grants
from webant.errors import Mistake, Trouble
from webant.language.globs import Glob
from webant.reasons import Reason
from webant.sources.driver import Address


class FolderSource:
    """The files under a folder, by name. Hidden ones, job folders and links that lead outside are left out."""

    @dataclass(frozen=True)
    class Options:
        folder: Annotated[Path, "The folder param."]
        glob: Annotated[str, "The files to take, such as *.mp3 or 2026/**/*.pdf."] = "*"

    def __init__(self, options: Options, grants: Grants) -> None:
        self._root, self._glob = options.folder.resolve(), Glob(options.glob)
        if not self._root.is_dir():
            raise Mistake(Reason("source.not_a_folder", folder=options.folder))

    def entries(self) -> Iterator[Address]:
        stack = [self._inside(self._root)]
        while stack:
            entry = next(stack[-1], None)
            if entry is None:
                stack.pop()
            elif entry.is_dir(follow_symlinks=False):
                if not os.access(entry, os.R_OK | os.X_OK):
                    # As a document it is reported, and the other folders are still read.
                    yield Address(f"{Path(entry).as_uri()}/")
                elif not all(Path(entry, name).exists() for name in ("run.lock", "state.db")):
                    stack.append(self._inside(Path(entry)))
            elif self._takes(entry):
                yield Address(Path(entry).as_uri())

    def _takes(self, entry: os.DirEntry[str]) -> bool:
        path = Path(entry)
        if entry.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(self._root):
            return False
        return os.path.isfile(entry) and self._glob.matches(path.relative_to(self._root).as_posix())  # noqa: PTH113

    def _inside(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                shown = [entry for entry in entries if not _is_hidden(entry.name)]
        except OSError as error:
            raise Trouble(Reason("source.folder_unreadable", folder=folder, error=error.strerror)) from error
        return iter(sorted(shown, key=lambda entry: entry.name))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini")
