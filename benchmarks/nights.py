"""Runs a changing shop for a hundred nights, and shows the size of its store: python -m benchmarks.nights [NIGHTS].

Each night a fifth of the prices change, and a twentieth of the products make way for new ones. The runs are dated a day
apart. The goal is a store that is no more than a tenth larger after the last night than after the fortieth.
"""

import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measuring import cost_of
from benchmarks.shop import served

PRODUCTS = 400
RULE = """<rule version="1" name="shop"><param name="site"/><start url="{{ site }}list.html" page="list"/>
<page name="list"><follow css="a" page="item"/></page>
<page name="item"><record name="item" key="name"><field name="name" css="h1"/><field name="text" css="p"/>
<field name="price" css="b" type="decimal"/></record></page>
<publish record="item" table="items" missing="delete"/></rule>"""


def change(site: Path, night: int, dice: random.Random) -> None:
    first = night * PRODUCTS // 20
    numbers = range(first, first + PRODUCTS)
    (site / "list.html").write_text("".join(f'<a href="{n}.html">{n}</a>' for n in numbers))
    for number in numbers:
        file, text = site / f"{number}.html", random.Random(number).randbytes(200).hex()
        if not file.exists() or dice.random() < 0.2:
            # nginx tells versions apart by their second and their size.
            file.write_text(f"<h1>Product {number}</h1><p>{text}</p><b>{dice.randint(100, 999)}</b>{' ' * night}")


def size_after_a_day(store: Path) -> int:
    with closing(sqlite3.connect(store)) as db, db:
        (last,) = db.execute("SELECT max(id) FROM runs").fetchone()
        days = [((datetime.now(UTC) - timedelta(last + 1 - run)).isoformat(), run) for run in range(1, last + 1)]
        db.executemany("UPDATE runs SET started = ? WHERE id = ?", days)
    return store.stat().st_size


if __name__ == "__main__":
    nights, dice, sizes = int(sys.argv[1]) if sys.argv[1:] else 100, random.Random(1), {}
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "shop.xml").write_text(RULE)
        with served(work) as url:
            for night in range(1, nights + 1):
                change(work, night, dice)
                cost = cost_of(work, "webant", "run", "shop.xml", f"site={url}")
                sizes[night] = size_after_a_day(work / "out/shop/state.db")
                if night == 1 or night % 20 == 0:
                    print(f"night {night:3}: {sizes[night] / 1e6:.2f} MB; {cost}")
    sys.exit(sizes[nights] > 1.1 * sizes[min(40, nights)])
