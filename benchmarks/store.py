"""What a visit costs in a PostgreSQL store, without any crawling: python -m benchmarks.store [VISITS]...

It starts a throwaway server on loopback, which does not wait for the disk. With --sqlite it measures state.db instead.
Each visit is a page with one record of 600 bytes and ten links, two of them new.
"""

import os
import sys
import time
from collections import deque
from contextlib import closing
from datetime import UTC, datetime
from hashlib import md5
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import own_peak
from tests.support.databases import Server as Throwaway
from webant.extraction.results import Ask
from webant.job.policy.site import visit_key
from webant.store.connection import transaction
from webant.store.frontier import VisitStore
from webant.store.leases import SharedVisits
from webant.store.nodes import Node
from webant.store.records import RecordStore
from webant.store.runs import Progress, RunStore
from webant.store.seen import Seen
from webant.store.server import Server
from webant.store.sqlite import connect
from webant.store.visits import Batch, Outcome, StartPlace, Version, Visit

ORIGIN = "https://shop.example"


def key_of(number):
    return visit_key(number, "p", None)


def visit_to(number, parent=None):
    start = None if parent else StartPlace(0, 0)
    ask, depth = Ask(f"{ORIGIN}/catalogue/products/{number}"), parent.depth + 1 if parent else 0
    return Visit(key_of(number), number, ask, "p", depth, 1, parent=parent and parent.key, start=start), None


def crawl(visits, size):
    batch = Batch([visit_to(1)])
    while True:
        if not (leased := visits.lease(ORIGIN, 2**31, 32)) and not (batch.found or batch.finished):
            return
        for visit in leased:
            number = visit.request
            data = os.urandom(300).hex().encode()
            digest, new = md5(data).digest(), [one for one in (2 * number, 2 * number + 1) if one <= size]
            outcome = Outcome(documents=1, size=20_000, sightings=[digest], down=list(map(key_of, new)))
            outcome.across = [key_of(number * step % size + 1) for step in range(3, 11)]
            outcome.versions.append(Version(digest, "r", f'{{"id":{number}}}', digest, data))
            batch.found += [visit_to(one, visit) for one in new]
            batch.finished.append((visit, outcome))
        if len(batch.finished) >= 96 or not leased:
            visits.commit(batch)
            batch = Batch()


def conclude(db, run):
    records = RecordStore(db, run)
    with transaction(db):
        Seen(db, run).gather()
        records.merge(["r"])
    deque(records.in_order(), 0)


def new_run(db):
    return RunStore(db).add("rule", "params", datetime.now(UTC), Progress({"r": ["id:int"]}))


def peak():
    return f"peak {own_peak():.0f} MB"


def on_server(throwaway, size):
    with closing(Node(Server.named(throwaway.database().url, "job"))) as node:
        db, trips, attempt = node.db, [0], node.db.attempt

        def counted(*arguments, **options):
            trips[0] += 1
            return attempt(*arguments, **options)

        def figures():
            ticks = Path(f"/proc/{db.raw.info.backend_pid}/stat").read_text().split()[13:15]
            query = "SELECT pg_current_wal_insert_lsn() - '0/0', pg_database_size(current_database())"
            server = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            return time.process_time(), server, trips[0], *db.execute(query).fetchone()

        db.attempt, run = counted, new_run(db)
        node.join(node.open_sitting(run), run, None)
        node.muster()
        for name, step in (("crawl", lambda: crawl(SharedVisits(node), size)), ("end", lambda: conclude(db, run))):
            before = figures()
            step()
            client, server, round_trips, wal, tables = ((b - a) / size for a, b in zip(before, figures(), strict=True))
            print(
                f"{size:>9,} {name:<6} client {client * 1e6:.0f} µs, server {server * 1e6:.0f} µs, "
                f"{round_trips:.2f} round trips, WAL {wal:,.0f} B, tables {tables:,.0f} B a visit; {peak()}"
            )


def in_file(size):
    with TemporaryDirectory() as folder, closing(connect(Path(folder, "state.db"))) as db:
        run = new_run(db)
        for name, step in (("crawl", lambda: crawl(VisitStore(db, run), size)), ("end", lambda: conclude(db, run))):
            before = time.process_time()
            step()
            print(f"{size:>9,} {name:<6} {(time.process_time() - before) / size * 1e6:.0f} µs a visit; {peak()}")


def main():
    sizes = [int(one) for one in sys.argv[1:] if one != "--sqlite"] or [20_000, 200_000]
    if "--sqlite" in sys.argv:
        for size in sizes:
            in_file(size)
        return
    with Throwaway("postgresql") as throwaway:
        for size in sizes:
            on_server(throwaway, size)


if __name__ == "__main__":
    main()
