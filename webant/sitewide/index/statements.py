"""The statements that give documents their rows in one table."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from webant.sitewide.index import schema
from webant.sitewide.index.rows import Row, columns_of

_FOLLOWS_DIGEST = ("title", "text", "headings", "anchors", "fields")


def put(db: sa.Connection, table: sa.Table, rows: Mapping[int, Sequence[Row]], moment: datetime) -> None:
    """`rows` are all that each document, by its key, is to have. `moment` dates the pages that have changed."""
    if table is schema.pages or table is schema.pdf:
        _update(db, table, {key: one for key, (one,) in rows.items()}, moment)
    elif table is schema.rels:
        remove(db, table, rows)
        _insert(db, table, [(*one, key) for key, some in rows.items() for one in some])
    else:
        _replace(db, table, rows)


def remove(db: sa.Connection, table: sa.Table, keys: Collection[int]) -> None:
    db.execute(table.delete().where(table.c.url_key.in_(list(keys))))


def _update(db: sa.Connection, table: sa.Table, rows: Mapping[int, Row], moment: datetime) -> None:
    """Each row keeps its id. A page's texts are sent only if they have changed."""
    signs = (table.c.html_md5, table.c.digest) if table is schema.pages else (sa.null(), sa.null())
    query = sa.select(table.c.url_key, table.c.id, *signs).where(table.c.url_key.in_(list(rows)))
    stored = {key: rest for key, *rest in db.execute(query)}
    dated = {"date": moment.date(), "time": moment.time()} if table is schema.pages else {}
    names, new = columns_of(table), []
    for key, row in rows.items():
        values = dict(zip(names, row, strict=True))
        if key not in stored:
            new.append(values | dated | {"url_key": key})
            continue
        id, md5, digest = stored[key]
        if digest and digest == values["digest"]:
            values = {name: value for name, value in values.items() if name not in _FOLLOWS_DIGEST}
        values |= {} if md5 == values.get("html_md5") else dated
        db.execute(table.update().where(table.c.id == sa.bindparam("row")), values | {"row": id})
    if new:
        db.execute(table.insert(), new)


def _replace(db: sa.Connection, table: sa.Table, rows: Mapping[int, Sequence[Row]]) -> None:
    """A row that has changed gets a new id, and the others keep theirs."""
    wanted = dict.fromkeys((*one, key) for key, some in rows.items() for one in some)
    query = sa.select(table.c.id, *(table.c[name] for name in columns_of(table)), table.c.url_key)
    stale = []
    for id, *values in db.execute(query.where(table.c.url_key.in_(list(rows)))).all():
        if tuple(values) in wanted:
            del wanted[tuple(values)]
        else:
            stale.append({"row": id})
    if stale:
        db.execute(table.delete().where(table.c.id == sa.bindparam("row")), stale)
    _insert(db, table, list(wanted))


def _insert(db: sa.Connection, table: sa.Table, rows: list[Row]) -> None:
    """Past SQLAlchemy, which takes longer over a row than the database does."""
    if not rows:
        return
    names = [*columns_of(table), "url_key"]
    into = f"INSERT INTO {table.name} ({', '.join(names)})"
    if db.dialect.name == "postgresql":
        kinds = ("bigint" if isinstance(table.c[name].type, sa.Integer) else "text" for name in names)
        arrays = ", ".join(f"%s::{kind}[]" for kind in kinds)
        db.exec_driver_sql(f"{into} SELECT * FROM unnest({arrays})", [tuple(map(list, zip(*rows, strict=True)))])
    else:
        marks = ["?" if db.dialect.name == "sqlite" else "%s"] * len(names)
        db.exec_driver_sql(f"{into} VALUES ({', '.join(marks)})", rows)
