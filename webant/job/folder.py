"""A job folder: its lock, its store, and what its last run was started with."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from webant.errors import Mistake, Trouble, quoted
from webant.job.options import Options
from webant.language.model import Rule
from webant.language.reading import read_rule
from webant.store.database import connect, explained
from webant.store.runs import Launch, RunStore, StoredRun

# Longer than `is_busy` holds the lock.
_LOCK_SECONDS = 0.5


class JobFolder:
    """A dry run has its own files in `work`, and reads those in `path` only."""

    def __init__(self, path: Path, work: Path | None = None) -> None:
        self.path, self.work = path, work or path
        self.store, self.spool, self.parts = (self.work / name for name in ("state.db", ".spool", ".parts"))

    @contextmanager
    def copied(self) -> Iterator["JobFolder"]:
        """The same job, with a copy of its store in a temporary folder."""
        with TemporaryDirectory(prefix="webant-") as work:
            copy = JobFolder(self.path, Path(work))
            if self.store.is_file():
                with closing(sqlite3.connect(self.store)) as own, closing(sqlite3.connect(copy.store)) as other:
                    own.backup(other)
            if self.spool.is_dir():
                shutil.copytree(self.spool, copy.spool)
            yield copy

    def connect(self) -> sqlite3.Connection:
        """A new connection to the job's store, which is made if there is none."""
        return connect(self.store)

    def explained(self) -> AbstractContextManager[None]:
        """Raises Trouble for a fault of the disk or the store."""
        return explained(self.store)

    def database(self, options: Options) -> str:
        return options.database or f"sqlite:///{self.path / 'data.db'}"

    def lock(self) -> AbstractContextManager[object]:
        """The system frees the lock when its process ends, however that happens."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise Mistake(
                f"the job folder {self.path} is a file, or lies under one; choose another with --out"
            ) from None
        try:
            return FileLock(self.path / "run.lock").acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            raise Trouble(
                f"another run is using {self.path}; wait for it, or end it with: webant stop {self.path}"
            ) from None

    def is_busy(self) -> bool:
        try:
            with FileLock(self.path / "run.lock").acquire(timeout=0.1):
                return False
        except Timeout:
            return True


class OpenJob:
    """A job that has had a run."""

    def __init__(self, folder: JobFolder, db: sqlite3.Connection, run: StoredRun) -> None:
        self.folder, self.db, self.run = folder, db, run
        self.runs = RunStore(db)
        self.launch: Launch = self.runs.launch()

    def rule(self) -> Rule:
        return read_rule(self.launch.source, self.launch.file, needs_publish=False)

    def rule_or(self, other: Rule | None) -> Rule:
        """Raises Mistake unless `other` reads what the job's own rule did."""
        own = self.rule()
        if other and other.reading_digest != own.reading_digest:
            remedy = f"change only <publish>{' and <categories>' * bool(own.categories)}, or run it"
            raise Mistake(f"{other.file} reads other things than the job's rule did; {remedy}")
        return other or own

    def options(self) -> Options:
        stored = Options(**self.launch.options)
        return replace(stored, out=str(self.folder.path), allow=tuple(stored.allow))


def find_job(given: str, holding: str) -> JobFolder | None:
    return next((JobFolder(path) for path in (Path(given), Path("out", given)) if (path / holding).is_file()), None)


@contextmanager
def open_job(given: str) -> Iterator[OpenJob]:
    """`given` is the job's folder, or the name of a rule whose folder is in ./out."""
    folder = find_job(given, "state.db")
    if folder is None:
        raise Mistake(f"{quoted(given)} is not a job folder; name the folder of a run, such as out/RULE_NAME")
    with folder.explained(), closing(folder.connect()) as db:
        run = RunStore(db).last()
        if run is None:
            raise Trouble(f"no run has begun in {folder.path}")
        yield OpenJob(folder, db, run)
