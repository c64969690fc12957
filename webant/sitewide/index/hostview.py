"""Reads a part of the hostlist at a time. It cannot write, and takes no lock that a crawler would wait for."""

from collections.abc import Callable, Collection

import sqlalchemy as sa

from webant.sitewide.index.hostlist import ROWS, HostRow, rows_of
from webant.sitewide.index.schema import hostlist
from webant.targets.link import Link, T


class HostView:
    """Every method raises Trouble. Statuses are as in the table, where None is a host that is only linked to."""

    def __init__(self, url: str) -> None:
        self._link = Link(url, read_only=True)

    def close(self) -> None:
        self._link.close()

    def counts(self, containing: str) -> dict[int | None, int]:
        query = sa.select(hostlist.c.status, sa.func.count()).where(*_named(containing)).group_by(hostlist.c.status)
        return self._run(lambda db: {status: count for status, count in db.execute(query)})  # noqa: C416

    def some(self, containing: str, statuses: Collection[int | None], skip: int, limit: int) -> list[HostRow]:
        """By priority."""
        status = hostlist.c.status
        has_status = status.in_([one for one in statuses if one is not None])
        query = (
            sa.select(hostlist.c.id)
            .where(has_status | status.is_(None) if None in statuses else has_status, *_named(containing))
            .order_by(sa.func.coalesce(hostlist.c.priority, 0).desc(), hostlist.c.id)
        )
        return self.with_ids(self._run(lambda db: db.scalars(query.offset(skip).limit(limit)).all()))

    def with_ids(self, ids: Collection[int]) -> list[HostRow]:
        return self._run(lambda db: rows_of(db, ROWS.where(hostlist.c.id.in_(ids))))

    def _run(self, work: Callable[[sa.Connection], T]) -> T:
        with self._link.named():
            return self._link.run(work)


def _named(containing: str) -> list[sa.ColumnElement[bool]]:
    return [hostlist.c.hostname.icontains(containing, autoescape=True)] if containing else []
