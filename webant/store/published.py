"""Which rows this job has put in a target, so that it can take back its own and no others."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from webant.store.database import Connection, transaction
from webant.store.dialect import as_of_now
from webant.store.runs import StoredRun

_AT_ONCE = 500


class Ledger:
    def __init__(self, db: Connection, target: str, run: StoredRun) -> None:
        self._db, self._target, self._run = db, target, run.id
        self._trusted_from = run.id if run.progress.is_fresh else 0
        self._round = self._last_round()

    def _last_round(self) -> int:
        query = "SELECT coalesce(max(round), 0) FROM published WHERE target = ?"
        return int(self._db.execute(query, (self._target,)).fetchone()[0])

    def begin_round(self) -> None:
        """Every row that is not noted or kept from here on is left over."""
        self._round = self._last_round() + 1

    def known(self, identities: Sequence[str]) -> dict[str, bytes | None]:
        """Those that are noted, each with the MD5 that the target took, unless that was before a fresh run."""
        query = f"""SELECT identity, iif(run >= ?, md5, NULL) FROM published
                    WHERE target = ? AND identity IN ({", ".join("?" * len(identities))})"""
        return (
            dict(self._db.execute(query, (self._trusted_from, self._target, *identities)).fetchall())
            if identities
            else {}
        )

    def note(self, identities: Iterable[str]) -> None:
        """Before they are written, so that a crash leaves no row that the job has forgotten."""
        change = """INSERT INTO published (round, target, identity) VALUES (?1, ?2, ?3)
                    ON CONFLICT (target, identity) DO UPDATE SET round = ?1, md5 = NULL, run = NULL"""
        self._change(change, [(self._round, self._target, identity) for identity in identities])

    def confirm(self, digests: dict[str, bytes]) -> None:
        change = "UPDATE published SET md5 = ?, run = ? WHERE target = ? AND identity = ?"
        self._change(change, [(digest, self._run, self._target, identity) for identity, digest in digests.items()])

    def keep(self, identities: Iterable[str]) -> None:
        """Let rows that were noted before stay, without noting any that were not."""
        change = "UPDATE published SET round = ? WHERE target = ? AND identity = ?"
        self._change(change, [(self._round, self._target, identity) for identity in identities])

    def forget(self, identities: Iterable[str]) -> None:
        change = "DELETE FROM published WHERE target = ? AND identity = ?"
        self._change(change, [(self._target, identity) for identity in identities])

    def left_over(self) -> Iterator[list[str]]:
        """In batches, each of which may be forgotten before the next is read."""
        query = f"SELECT identity FROM published WHERE target = ? AND round < ? {as_of_now('identity')}"
        rest = (identity for (identity,) in self._db.execute(query, (self._target, self._round)))
        while some := list(islice(rest, _AT_ONCE)):
            yield some

    def _change(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            with transaction(self._db):
                self._db.executemany(statement, rows)
