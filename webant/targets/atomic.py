"""A file that takes another's place only once it is whole."""

import filecmp
import os
from contextlib import suppress
from pathlib import Path


class Replacement:
    def __init__(self, path: Path) -> None:
        self._path = path
        # A fixed name, so that what a crash leaves is overwritten by the next run.
        self._draft = path.with_name(f".{path.name}.part")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.file = self._draft.open("w+b")

    def commit(self) -> None:
        """A file that would not change is left as it is."""
        self.file.flush()
        filecmp.clear_cache()
        if self._path.is_file() and filecmp.cmp(self._draft, self._path, shallow=False):
            self.discard()
            return
        os.fsync(self.file.fileno())
        self.file.close()
        self._draft.replace(self._path)

    def discard(self) -> None:
        """Does nothing after `commit`."""
        with suppress(OSError):
            self.file.close()
        self._draft.unlink(missing_ok=True)

    def __enter__(self) -> "Replacement":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.commit()
        finally:
            self.discard()
