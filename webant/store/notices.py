"""Gives pages their notes back when a notice with status 200 has stood in for them.

That shows only in several pages together, so the notes of a changed page are set aside until the run ends.
"""

from collections import Counter, defaultdict
from hashlib import md5

from webant.store.database import Connection, take_stock, transaction
from webant.store.dialect import as_of_now
from webant.store.runs import StoredRun

BODY = "body"
"""The kind of a note that only tells one body from another."""
_SEVERAL = 3
_CHANGED = """FROM notes was JOIN notes now ON now.visit = was.visit AND now.kind = 'body'
              LEFT JOIN notes held ON held.visit = was.visit AND held.kind = 'was held'
              WHERE was.kind = 'was body' AND was.md5 != now.md5"""
_NOTICES = " UNION ".join(
    f"SELECT now.{sign} {_CHANGED} GROUP BY 1 HAVING count(DISTINCT was.{sign}) >= {_SEVERAL}"
    for sign in ("md5", "data")
)


def body_note(digest: str, body: bytes) -> tuple[bytes, bytes]:
    """Its MD5, and that without digits, since a notice may give the time. A file on disk has an empty `body`."""
    return bytes.fromhex(digest), md5(body.translate(None, b"0123456789") or digest.encode()).digest()


def make_room(db: Connection, visit: int, notes: dict[str, tuple[bytes, bytes]]) -> None:
    """Before the visit's new notes are stored."""
    stored = dict(db.execute("SELECT kind, md5 FROM notes WHERE visit = ?", (visit,)).fetchall())
    if BODY in stored and BODY in notes and stored[BODY] != notes[BODY][0] and "was body" not in stored:
        db.execute("UPDATE notes SET kind = 'was ' || kind WHERE visit = ?", (visit,))
    elif stored:
        db.execute("DELETE FROM notes WHERE visit = ? AND substr(kind, 1, 4) != 'was '", (visit,))


def undo_notices(db: Connection, run: StoredRun, grace: int, *, reached_end: bool, saw_all: bool) -> int:
    """A page is kept as it was for `grace` runs. The result is how many of this run's are."""
    with transaction(db):
        take_stock(db, "visits", "notes")
        if not run.progress.is_fresh and db.execute(f"SELECT 1 {_CHANGED}").fetchone():
            notices = {sign for (sign,) in db.execute(_NOTICES)}
            notices.update(body for (body,) in db.execute("SELECT md5 FROM notes WHERE kind IN ('held', 'was held')"))
            notices.update(_whole_sites(db, run) if reached_end and saw_all else ())
            query = f"SELECT now.visit, now.md5, now.data, held.data {_CHANGED} {as_of_now('now.visit')}"
            for visit, body, outline, held in db.execute(query):
                since = int(bytes(held)) if held else run.id
                if (body in notices or outline in notices) and run.id - since < grace:
                    _restore(db, visit, body, since)
        if reached_end:
            db.execute("DELETE FROM notes WHERE substr(kind, 1, 4) = 'was '")
        query = "SELECT count(*) FROM notes JOIN visits ON id = visit WHERE kind = 'held' AND run = ?"
        return int(db.execute(query, (run.id,)).fetchone()[0])


def _whole_sites(db: Connection, run: StoredRun) -> list[bytes]:
    """The bodies that are all that an origin now has, where it had several more pages."""
    query = """SELECT origin, md5, run FROM notes JOIN visits ON visits.id = visit JOIN runs ON runs.id = run
               WHERE kind = 'body' AND params = ?"""
    met: defaultdict[str, set[bytes]] = defaultdict(set)
    unmet: Counter[str] = Counter()
    for origin, body, last in db.execute(query, (run.params,)):
        if last != run.id:
            unmet[origin] += 1
        elif len(met[origin]) < 2:
            met[origin].add(body)
    return [bodies.pop() for origin, bodies in met.items() if len(bodies) == 1 and unmet[origin] >= _SEVERAL]


def _restore(db: Connection, visit: int, notice: bytes, since: int) -> None:
    """Its memory goes, so that the next run reads it anew."""
    db.execute("DELETE FROM notes WHERE visit = ? AND (substr(kind, 1, 4) != 'was ' OR kind = 'was held')", (visit,))
    db.execute("UPDATE notes SET kind = substr(kind, 5) WHERE visit = ?", (visit,))
    db.execute("INSERT INTO notes VALUES (?, 'held', '', ?, ?)", (visit, notice, b"%d" % since))
    db.execute("DELETE FROM memories WHERE visit = ?", (visit,))
