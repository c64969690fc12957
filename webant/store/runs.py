"""The runs of a job."""

import sqlite3
from dataclasses import dataclass, field
from datetime import datetime

import orjson

from webant.store.database import transaction


@dataclass(slots=True)
class Progress:
    """What a run must remember besides its visits. It is committed with them."""

    starts_fed: int = 0
    origins: list[str] = field(default_factory=list)
    """The boundary of a rule that states none."""
    seconds: float = 0.0
    in_last_round: bool = False
    limit: str | None = None
    """The limit that ended the run."""


@dataclass(slots=True)
class StoredRun:
    id: int
    started: datetime
    progress: Progress
    is_resumed: bool


def begin_run(db: sqlite3.Connection, rule: str, params: str, now: datetime, *, fresh: bool) -> StoredRun:
    """Continue the last run if it is unfinished and had this rule and these params. Otherwise start one."""
    with transaction(db):
        db.execute("UPDATE visits SET state = 'waiting' WHERE state = 'leased'")
        last = db.execute("SELECT id, started, progress, rule, params, finished FROM runs ORDER BY id DESC").fetchone()
        if last and last[3:] == (rule, params, None) and not fresh:
            return StoredRun(last[0], datetime.fromisoformat(last[1]), Progress(**orjson.loads(last[2])), True)
        values = (rule, params, now.isoformat(), orjson.dumps(Progress()))
        number = db.execute("INSERT INTO runs (rule, params, started, progress) VALUES (?, ?, ?, ?)", values).lastrowid
        db.execute("DELETE FROM problems")
        db.execute("DELETE FROM starts")
    assert number is not None
    return StoredRun(number, now, Progress(), False)


def save_progress(db: sqlite3.Connection, run: StoredRun) -> None:
    db.execute("UPDATE runs SET progress = ? WHERE id = ?", (orjson.dumps(run.progress), run.id))


def finish_run(db: sqlite3.Connection, run: StoredRun, now: datetime, exit_code: int) -> None:
    db.execute("UPDATE runs SET finished = ?, exit_code = ? WHERE id = ?", (now.isoformat(), exit_code, run.id))
