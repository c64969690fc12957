"""Reads a table of each database into JSONL, at one size and at ten times that. Memory must stay flat.

Usage: python -m benchmarks.sql_source [ROWS [DIALECT...]]. Exits 1 if a goal is missed.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measuring import cost_of
from tests.support.databases import DIALECTS, Database, Server

RULE = """<rule version="1" name="rows"><param name="old" type="database"/>
<start db="old" query="SELECT * FROM items WHERE id &lt; COUNT" page="row"/>
<page name="row"><record name="item" key="id">
  <field name="id"/><field name="title"/><field name="price" type="decimal"/><field name="text"/>
</record></page>
<publish record="item" file="items.jsonl"/></rule>"""
MEMORY_GROWTH, TIME_GROWTH = 1.3, 11


def fill(database: Database, count: int) -> None:
    digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    places = range(len(str(count - 1)))
    numbers = f"SELECT {' + '.join(f'd{n}.d * {10**n}' for n in places)} AS n FROM "
    numbers += ", ".join(f"({digits}) d{n}" for n in places)
    database.sql(
        "CREATE TABLE items (id INTEGER PRIMARY KEY, title VARCHAR(40), price DECIMAL(9, 2), text VARCHAR(300))",
        f"INSERT INTO items SELECT n, 'A tea', n / 100.0, '{'Words about it. ' * 12}' FROM ({numbers}) numbers",
    )


def main() -> None:
    count, missed = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, []
    print(f"| Source | {count // 10:,} rows | {count:,} rows |\n|---|---|---|")
    for name in sys.argv[2:] or DIALECTS:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            own = Database(name, f"sqlite:///{folder / 'old.db'}")
            database = own if name == "sqlite" else stack.enter_context(Server(name)).database()
            fill(database, count)
            figures = []
            for size in (count // 10, count):
                (folder / "rows.xml").write_text(RULE.replace("COUNT", str(size)))
                figures.append(cost_of(folder, "webant", "run", "rows.xml", f"old={database.url}", "--out", size))
                with (folder / str(size) / "items.jsonl").open("rb") as file:
                    if sum(1 for _ in file) != size:
                        sys.exit(f"{name}: rows were lost")
        print(f"| {name} | " + " | ".join(f"{one.seconds:.1f} s, {one.peak:.0f} MB" for one in figures) + " |")
        small, large = figures
        if large.seconds > TIME_GROWTH * small.seconds or large.peak > MEMORY_GROWTH * small.peak:
            missed.append(f"{name}: time or memory grows too fast")
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
