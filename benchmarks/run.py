"""Times whole commands on a generated shop, at one size and at ten times that. It needs nginx on PATH.

Usage: python -m benchmarks.run [ITEMS]. Exits 1 if a goal is missed.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks import shop
from benchmarks.measuring import measure

FILE = '<publish record="item" file="items.jsonl"/>'
CHECK_SECONDS = 0.5
TIMES_SCRAPY = 1.3
"""How much faster than a Scrapy spider coded for the job."""
GROWTH = 11
"""How much longer ten times the job may take."""


def sweep(folder: Path, items: int) -> dict[str, tuple[float, float]]:
    shop.build(folder / "site", items)
    (folder / "scrapy.cfg").write_text("[settings]\ndefault = webant.settings\n")
    (folder / "file.xml").write_text(shop.RULE.replace("PUBLISH", FILE))
    (folder / "table.xml").write_text(shop.RULE.replace("PUBLISH", '<publish record="item" table="items"/>'))
    with shop.served(folder / "site") as site, tempfile.TemporaryDirectory() as elsewhere:
        run = (f"site={site}", "--concurrency", 32, "--out")
        crawl = ("-a", f"site={site}", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=32", "-s", "WEBANT_OUT=b")
        spider = (
            Path(__file__).resolve().with_name("plain_scrapy.py"),
            "-a",
            f"site={site}",
            "-O",
            folder / "plain.jsonl",
        )
        figures = {
            "webant check": measure(folder, "webant", "check", "file.xml"),
            "webant run, JSONL": measure(folder, "webant", "run", "file.xml", *run, "a"),
            "the same run again": measure(folder, "webant", "run", "file.xml", *run, "a"),
            "scrapy crawl rule, JSONL": measure(folder, "scrapy", "crawl", "rule", "-a", "rule=file.xml", *crawl),
            "webant run, tables": measure(folder, "webant", "run", "table.xml", *run, "c"),
            "a plain Scrapy spider": measure(
                Path(elsewhere), "scrapy", "runspider", *spider, "-s", "ASYNCIO_EVENT_LOOP=uvloop.Loop"
            ),
        }
    expected = sorted(
        (folder / "plain.jsonl").read_text().splitlines(), key=lambda line: int(json.loads(line)["code"][1:])
    )
    for job in "ab":
        if list(map(json.loads, (folder / job / "items.jsonl").read_text().splitlines())) != list(
            map(json.loads, expected)
        ):
            sys.exit("webant and the plain spider disagree")
    return figures


def main() -> None:
    items = int(sys.argv[1]) if sys.argv[1:] else 2000
    results = []
    for size in (items, items * 10):
        with tempfile.TemporaryDirectory() as folder:
            results.append(sweep(Path(folder), size))
    small, large = results
    print(f"| Command | {items:,} items | {items * 10:,} items |\n|---|---|---|")
    for name in small:
        print(f"| {name} | " + " | ".join(f"{size[name][0]:.2f} s, {size[name][1]:.0f} MB" for size in results) + " |")
    missed = [
        f"{name} grows faster than its job"
        for name in small
        if large[name][0] > GROWTH * small[name][0] and "plain" not in name
    ]
    if small["webant check"][0] > CHECK_SECONDS:
        missed.append(f"check takes over {CHECK_SECONDS} s")
    if large["a plain Scrapy spider"][0] < TIMES_SCRAPY * large["webant run, JSONL"][0]:
        missed.append(f"webant is not {TIMES_SCRAPY} times as fast as the plain spider")
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
