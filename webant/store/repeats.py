"""A page of a list may repeat one that links to it and not another, and which of them answers first must not matter."""

from webant.store.connection import Connection
from webant.store.visits import keys_in
from webant.values.codec import pack, unpack


def reopen_repeats(db: Connection, run: int) -> bool:
    """Queue the pages that were taken for repeats, and that a page with other results links to. True if any."""
    query = """SELECT key, id, fingerprint, detail FROM links JOIN visits ON id = visit
               WHERE links.run = ? AND repeats = 1 AND state = 'read' AND again = 0"""
    ended = {key: rest for key, *rest in db.execute(query, (run,)).fetchall()}
    reopened = {}
    query = "SELECT fingerprint, across FROM links WHERE run = ? AND fingerprint IS NOT NULL"
    for fingerprint, across in db.execute(query, (run,)) if ended else ():
        for id, own, detail in map(ended.__getitem__, ended.keys() & keys_in(across)):
            if own != fingerprint:
                ask, values, _, start = unpack(detail)
                reopened[id] = pack([ask, values, None, start])
    change = "UPDATE visits SET state = 'waiting', detail = ? WHERE id = ?"
    db.executemany(change, [(detail, id) for id, detail in reopened.items()])
    return bool(reopened)
