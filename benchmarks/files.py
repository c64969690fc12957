"""Times the file targets on made-up records: python -m benchmarks.files [RECORDS]. Each case has its own process."""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import own_peak
from webant.drivers.grants import Grants
from webant.job.publish.destinations import destination_of
from webant.language.reader import read_rule
from webant.language.records import record_kinds
from webant.targets.driver import Row, open_target
from webant.values.codec import identity_of, to_json

RULE = """<rule version="1" name="files"><start url="https://example.org/" page="p"/>
<page name="p"><record name="r" key="id"><field name="id" css="a" type="integer"/><field name="title" css="a"/>
<field name="text" css="a"/></record></page><publish record="r" file="{}">{}</publish></rule>"""
LOOP = "{% for r in SOURCE %}{{ loop.index }}/{{ loop.length }} {{ r.id }} {{ r.title }} {{ r.text }}\n{% endfor %}"
CASES = {
    "r.xlsx": "",
    "all.html": LOOP.replace("SOURCE", "records"),
    "sorted.html": LOOP.replace("SOURCE", "records | sort(attribute='title')"),
    "posts/{{ id }}.md": "---\ntitle: {{ title }}\n---\n{{ text }}\n",
}


def measure(file: str, count: int) -> str:
    rule = read_rule(RULE.format(file, CASES[file] and f"<template>{CASES[file]}</template>"))
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        destination = destination_of(rule.publishes[0], rule, record_kinds(rule, []), Path(folder), "", Grants())
        for label in ("new", "unchanged"):
            began = time.process_time()
            with closing(open_target(rule.publishes[0].driver, destination)) as target:
                for first in range(0, count, 500):
                    numbers = range(first, min(first + 500, count))
                    records = ({"id": one, "title": f"Tea {one}", "text": f"leaf & bud {one} " * 30} for one in numbers)
                    rows = [Row(destination.kind, identity_of({"id": one["id"]}), to_json(one)) for one in records]
                    assert not target.write(rows)
                target.finish()
            figures.append(f"{label} {time.process_time() - began:.1f} s")
    return f"{file:20} CPU: {', '.join(figures)}; peak {own_peak():.0f} MB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case in CASES:
            print(pool.submit(measure, case, int(sys.argv[1]) if sys.argv[1:] else 100_000).result())
