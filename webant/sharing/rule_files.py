"""Changes a rule's files in a folder, wholly or not at all.

The new files are first written to `.NAME.staged`. Moving the rule's own file into place is the step that counts. What a
crash leaves staged is dropped if that step was not taken, and else moved in too, by the next command.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from webant.errors import Mistake, Trouble
from webant.reasons import Reason
from webant.sharing.receipts import ENDING, Receipt, read_receipt
from webant.sharing.trees import PAGES
from webant.targets.atomic import Replacement

_STAGED = ".staged"


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keeps other commands out of the folder. Raises Trouble for whatever the disk refuses meanwhile."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock", timeout=30):
            for stage in folder.glob(f".*{_STAGED}"):
                _settle(stage)
            yield
    except Timeout as error:
        raise Trouble(Reason("sharing.folder_busy", folder=folder)) from error
    except OSError as error:
        raise Trouble(Reason("sharing.cannot_write", file=error.filename or folder, error=error.strerror)) from error


def mend(folder: Path) -> None:
    """Ends what a crash has left half done. A folder that needs none of that is not written to."""
    if any(folder.glob(f".*{_STAGED}")):
        with holding(folder):
            pass


def place(folder: Path, name: str, files: Mapping[str, bytes], receipt: Receipt) -> None:
    """While `holding`. Files of an earlier receipt that the new one lacks are deleted."""
    stage = folder / f".{name}{_STAGED}"
    _refuse_link(folder, name)
    try:
        # The receipt comes last, as the sign that all is staged.
        for path, data in {**files, name + ENDING: receipt.written()}.items():
            with Replacement(stage / path) as replacement:
                replacement.file.write(data)
        (stage / f"{name}.xml").replace(folder / f"{name}.xml")
    finally:
        _settle(stage)


def take_away(folder: Path, name: str, receipt: Receipt) -> None:
    """While `holding`. The receipt goes last, so that this can be done again after a crash."""
    _refuse_link(folder, name)
    for path in (f"{name}.xml", *receipt.files):
        (folder / path).unlink(missing_ok=True)
    _drop_if_empty(folder / (name + PAGES))
    (folder / (name + ENDING)).unlink()


def _settle(stage: Path) -> None:
    folder, name = stage.parent, stage.name[1:].removesuffix(_STAGED)
    new = None if (stage / f"{name}.xml").exists() else read_receipt(stage, name)
    if new:
        old = read_receipt(folder, name)
        for path in old.files.keys() - new.files.keys() if old else ():
            (folder / path).unlink(missing_ok=True)
        for path in (*new.files, name + ENDING):
            if (stage / path).exists():
                (folder / path).parent.mkdir(exist_ok=True)
                (stage / path).replace(folder / path)
        _drop_if_empty(folder / (name + PAGES))
    # With the rule's file gone and the receipt left, a stage would look as if it counted.
    (stage / (name + ENDING)).unlink(missing_ok=True)
    shutil.rmtree(stage, ignore_errors=True)


def _refuse_link(folder: Path, name: str) -> None:
    pages = folder / (name + PAGES)
    if pages.is_symlink() or pages.is_file():
        raise Mistake(Reason("sharing.pages_not_folder", pages=pages))


def _drop_if_empty(pages: Path) -> None:
    with suppress(OSError):
        pages.rmdir()
