"""One job's share of one table of the index. Its claims say which documents it has put there, and in what state."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from webant.reasons import Reason
from webant.sitewide.index.rows import Row, hash_of
from webant.sitewide.index.schema import claims
from webant.sitewide.index.statements import put, remove
from webant.sitewide.index.write_lock import patiently, take_turn
from webant.targets.link import Link, Unfit

AT_ONCE = 200
"""Documents in one transaction."""
_SEAL = "all"
_SPARE_BYTES = 4096


class Change(NamedTuple):
    url: str
    rows: Sequence[Row]


class Claim(NamedTuple):
    stamp: int | None
    """None if the table no longer has the rows."""
    size: int


class TableShare:
    """Each method is whole transactions, in which rows and claims change together. They raise Trouble."""

    def __init__(self, link: Link, table: sa.Table, job: int, moment: datetime) -> None:
        self.link, self.table, self._job, self._moment = link, table, job, moment
        self._of_table = claims.c.part == table.name
        self._own = sa.and_(self._of_table, claims.c.job == job)

    def held(self) -> dict[int, Claim]:
        """By the documents' keys."""

        def read(db: sa.Connection) -> dict[int, Claim]:
            key = self.table.c.url_key
            sizes = dict(db.execute(sa.select(key, sa.func.count()).group_by(key)).tuples().all())
            own = db.execute(sa.select(claims.c.url_key, claims.c.stamp, claims.c.size).where(self._own))
            return {key: Claim(stamp if sizes.get(key, 0) == size else None, size) for key, stamp, size in own}

        return self.link.run(read, again=True)

    def claimed(self, keys: Collection[int]) -> set[int]:
        query = sa.select(claims.c.url_key).where(self._own, claims.c.url_key.in_(list(keys)))
        return self.link.run(lambda db: set(db.scalars(query)), again=True)

    def write(self, changes: Mapping[int, Change]) -> dict[int, Reason]:
        """The result says why the database refused some. Those keep the rows that they had."""
        try:
            self._change(partial(self._write, changes))
        except Unfit as error:
            if len(changes) == 1:
                return dict.fromkeys(changes, Reason.of(error))
            return {key: why for one in changes.items() for key, why in self.write(dict([one])).items()}
        return {}

    def _write(self, changes: Mapping[int, Change], db: sa.Connection) -> None:
        if db.dialect.name == "mysql":
            _refuse_oversized(db, changes)
        put(db, self.table, {key: change.rows for key, change in changes.items()}, self._moment)
        self._disclaim(db, list(changes))
        own = {"part": self.table.name, "job": self._job}
        new = [own | {"url_key": key, "stamp": hash_of(rows), "size": len(rows)} for key, (_, rows) in changes.items()]
        db.execute(claims.insert(), new)

    def release(self, keys: Sequence[int]) -> None:
        """Their rows go, unless another job has them too."""

        def release(some: Sequence[int], db: sa.Connection) -> None:
            self._disclaim(db, some)
            shared = db.scalars(sa.select(claims.c.url_key).where(self._of_table, claims.c.url_key.in_(some)))
            remove(db, self.table, set(some).difference(shared))

        for first in range(0, len(keys), AT_ONCE):
            self._change(partial(release, keys[first : first + AT_ONCE]))

    def _disclaim(self, db: sa.Connection, keys: Sequence[int]) -> None:
        db.execute(claims.delete().where(self._own, claims.c.url_key.in_(keys)))

    def seal(self) -> int | None:
        """What `put_seal` was given, if the job has changed nothing in this database since."""
        query = sa.select(claims.c.stamp).where(claims.c.part == _SEAL, claims.c.job == self._job)
        stamp: int | None = self.link.run(lambda db: db.scalar(query), again=True)
        return stamp

    def put_seal(self, stamp: int) -> None:
        row = {"part": _SEAL, "url_key": 0, "job": self._job, "stamp": stamp}
        self._change(lambda db: db.execute(claims.insert(), row))

    def _change(self, work: Callable[[sa.Connection], object]) -> None:
        def in_turn(db: sa.Connection) -> None:
            take_turn(db)
            db.execute(claims.delete().where(claims.c.part == _SEAL, claims.c.job == self._job))
            work(db)

        patiently(lambda: self.link.run(in_turn, again=True))


def _refuse_oversized(db: sa.Connection, changes: Mapping[int, Change]) -> None:
    """MySQL would only drop the connection."""
    most = db.exec_driver_sql("SELECT @@max_allowed_packet").scalar_one() - _SPARE_BYTES
    for row in (row for change in changes.values() for row in change.rows):
        texts = [value for value in row if isinstance(value, str)]
        if 4 * sum(map(len, texts)) > most:
            size = sum(len(text.encode()) + sum(map(text.count, "\n\r\x1a\\'\"")) for text in texts)
            if size > most:
                raise Unfit(Reason("sitewide.page_too_large", size=size))
