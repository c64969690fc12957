"""What targets remember from run to run, in a small database beside the job's store."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from webant.errors import Trouble
from webant.reasons import Reason


class Notes:
    """Opened when first used. `schema` must be harmless to repeat."""

    def __init__(self, job: Path, schema: str) -> None:
        self._path, self._schema = job / ".targets.db", schema
        self._db: sqlite3.Connection | None = None

    def exist(self) -> bool:
        return self._path.exists()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Raises Trouble."""
        try:
            if self._db is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._db = sqlite3.connect(self._path, check_same_thread=False)
                self._db.executescript(self._schema)
            with self._db:
                yield self._db
        except sqlite3.Error as error:
            self.close()
            raise Trouble(Reason("target.notes_unusable", path=self._path, error=error)) from error

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None
