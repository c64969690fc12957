"""Gives each origin its row in hostlist."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from webant.sitewide.index.schema import WAITING, hostlist
from webant.sitewide.index.write_lock import insert_unless_there, take_turn
from webant.values import urls

_AT_ONCE = 500
_LONGEST_NAME = 255


def host_ids(db: sa.Connection, origins: Iterable[str], queued: Collection[str] = ()) -> dict[str, int]:
    """The id of each origin, such as https://a.example. Local files and impossibly long names have none.

    A row that is lacking is made, with no status. Those in `queued` that have no status are set waiting.
    """
    ids: dict[str, int] = {}
    for some in _batches(origins):
        rows = _rows(db, some)
        new = [
            dict(zip(("hostname", "port"), urls.host_and_port(one), strict=True), scheme=one.partition(":")[0])
            for one in some
            if one not in rows
        ]
        if new:
            take_turn(db)
            db.execute(insert_unless_there(db, hostlist).values(status=None), new)
            rows = _rows(db, some, is_locking=True)
        if idle := [id for origin, (id, status) in rows.items() if status is None and origin in queued]:
            db.execute(
                hostlist.update().where(hostlist.c.id.in_(idle), hostlist.c.status.is_(None)), {"status": WAITING}
            )
        ids |= {origin: id for origin, (id, _) in rows.items()}
    return ids


def known_host_ids(db: sa.Connection, origins: Iterable[str]) -> dict[str, int]:
    """Of those that have a row. It writes nothing."""
    return {origin: id for some in _batches(origins) for origin, (id, _) in _rows(db, some).items()}


def _batches(origins: Iterable[str]) -> list[list[str]]:
    hosts = sorted(
        one for one in set(origins) if one.startswith(urls.REMOTE) and len(urls.host_and_port(one)[0]) <= _LONGEST_NAME
    )
    return [hosts[first : first + _AT_ONCE] for first in range(0, len(hosts), _AT_ONCE)]


def _rows(db: sa.Connection, origins: list[str], *, is_locking: bool = False) -> dict[str, tuple[int, int | None]]:
    """Only a locking read shows MySQL a row that another crawler has added since the transaction began."""
    places = {origin: urls.host_and_port(origin) for origin in origins}
    query = sa.select(hostlist.c.hostname, hostlist.c.port, hostlist.c.id, hostlist.c.status)
    query = query.where(hostlist.c.hostname.in_({name for name, _ in places.values()})).order_by(hostlist.c.id.desc())
    query = query.with_for_update(read=True) if is_locking and db.dialect.name == "mysql" else query
    found = {(name.lower(), port): (id, status) for name, port, id, status in db.execute(query)}
    return {origin: found[place] for origin, place in places.items() if place in found}
