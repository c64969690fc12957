"""Times `webant run index`, first and with nothing changed: python -m benchmarks.index [FOLDER | PAGES].

Without a folder it indexes a generated site of PAGES pages with 50 links each, and one ten times that size.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import cost_of
from benchmarks.shop import served

MENU, LINKS = 20, 30


def build(root: Path, pages: int) -> None:
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioubcdlmnrst", k=chance.randint(3, 9))) for _ in range(20_000)]
    names = [" ".join(chance.choices(words, k=3)) for _ in range(pages)]

    def links(numbers: list[int]) -> str:
        return "".join(f'<li><a href="{number}.html">{names[number]}</a>' for number in numbers)

    root.mkdir()
    menu = links(list(range(min(MENU, pages))))
    for number, name in enumerate(names):
        onward = links([(number + 1) % pages, *chance.choices(range(pages), k=LINKS - 1)])
        text = " ".join(chance.choices(words, k=400))
        (root / f"{number}.html").write_text(
            f"<title>{name}</title><ul>{menu}</ul><h1>{name}</h1><p>{text}<ul>{onward}"
        )
    (root / "index.html").write_text(menu)


def time_runs(work: Path, site: Path) -> None:
    (work / "site").symlink_to(site.resolve())
    with served(work) as url:
        for label in ("first", "unchanged"):
            cost = cost_of(work, "webant", "run", "index", f"site={url}site/", "--out", "job")
            pages = json.loads((work / "job" / "report.json").read_bytes())["outputs"][0]["records"]
            print(f"{pages:8,} pages, {label:9} {cost}", flush=True)


def main(given: str = "500") -> None:
    for pages in (int(given), 10 * int(given)) if given.isdigit() else (0,):
        with tempfile.TemporaryDirectory() as folder:
            site = Path(folder, "generated") if pages else Path(given)
            if pages:
                build(site, pages)
            time_runs(Path(folder), site)


if __name__ == "__main__":
    main(*sys.argv[1:])
