import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.authoring.test_suggest import DETAILS, LISTS, TEAS, each, framed
from tests.support.rules import write


def run_as_printed(job):
    command = shlex.split(job.stderr.partition("and run: ")[2].splitlines()[0])
    (job.folder / command[2]).write_text(job.stdout, encoding="utf-8")
    job.command(*command[1:])
    name = command[2].removesuffix(".xml")
    return [json.loads(line) for line in (job.folder / "out" / name / f"{name}.jsonl").read_bytes().splitlines()]


def test_a_site_is_collected_over_its_pages_by_the_printed_command(job, serve):
    row = '<li class="tea"><a href="/{n}">{tea}</a></li>'
    rows = each(row).split("</li>")
    first = framed(f'<ul>{"".join(rows[:3])}</ul><a href="/?page=2">Next</a>')
    site = serve({"/": first, "/?page=2": framed(f"<ul>{''.join(rows[3:])}</ul>")} | {f"/{n}": page for n, page in DETAILS.items()})  # fmt: skip
    job.command("suggest", site.url, "--example", "title=Assam", "--example", "stock=11")
    assert len(site.paths) == 7
    assert [(one["title"], one["stock"]) for one in run_as_printed(job)] == list(zip(TEAS, range(11, 16), strict=True))


def test_one_saved_page_gives_a_rule_for_those_beside_it(job):
    write(job.folder / "my pages", {f"{n}.html": page for n, page in DETAILS.items()} | {"old/9.html": "<h1>no</h1>"})
    job.command("suggest", "my pages/2.html", "--example", "upc=u2", "--example", "price=2.5")
    assert [(one["upc"], float(one["price"])) for one in run_as_printed(job)] == [
        (f"u{n}", n + 0.5) for n in range(1, 6)
    ]


def test_a_missing_example_is_named_and_the_rest_is_still_printed(job):
    write(job.folder, {"list.html": LISTS["cards"][0]})
    job.command("suggest", "list.html", "--url", "https://tea.example/all", "--example", "a=Assam", "--example", "b=nowhere", "--json", code=1)  # fmt: skip
    printed = json.loads(job.stdout)
    assert printed["records"][0] == {"a": "Assam", "url": "https://tea.example/1"}
    assert (printed["missing"], printed["run"]) == ([{"name": "b", "value": "nowhere"}], "webant run tea.xml")
    assert 'b="nowhere" was not found' in job.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["none.html"], "cannot be read"),
        (["a.html", "--example", "Assam"], "is not NAME=VALUE"),
        (["a.html", "--encoding", "x"], "is not known"),
        (["a.html", "--url", "tea.example"], "https://"),
    ],
)
def test_bad_arguments_are_explained(job, arguments, words):
    assert words in job.command("suggest", *arguments, code=2)
    assert job.stdout == ""


def test_a_rule_is_named_after_the_file_that_it_is_sent_to(tmp_path):
    write(tmp_path, {"list.html": LISTS["cards"][0]})
    with (tmp_path / "teas.xml").open("wb") as file:
        command = [Path(sys.executable).with_name("webant"), "suggest", "list.html"]
        done = subprocess.run(command, cwd=tmp_path, stdout=file, stderr=subprocess.PIPE, text=True, check=True)
    assert "To run it: webant run teas.xml pages=." in done.stderr
    assert 'name="teas"' in (tmp_path / "teas.xml").read_text(encoding="utf-8")
