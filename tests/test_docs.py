"""The docs and the shipped rules stay true."""

import re
from pathlib import Path

import pytest
import typer

from tests.support.rules import faults
from webant.cli.app import app
from webant.cli.sample.server import serving
from webant.language.grammar import GRAMMAR
from webant.language.sandbox import environment

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, language="xml"):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.DOTALL | re.MULTILINE)


def as_rule(example):
    """A fragment, in a rule that has what the examples refer to."""
    if example.startswith("<rule"):
        return example
    at_top = re.match(r"<(\w+)", example)[1] in GRAMMAR["rule"].children
    names = {"book", *re.findall(r'^<record name="(\w+)"', example, re.MULTILINE)}
    inside = "" if at_top else example if "<record" in example else f'<record name="book">{example}</record>'
    return f"""<rule version="1" name="example"><start url="https://a.example/" page="list"/>{example * at_top}
        <page name="list">{inside}<record name="book"><field name="price"/></record></page>
        {"".join(f'<publish record="{name}" file="{name}.csv"/>' for name in names)}</rule>"""


@pytest.mark.parametrize("example", [pytest.param(block, id=name) for name in PAGES for block in blocks(name)])
def test_every_example_is_sound(example):
    assert faults(as_rule(example)) == []


@pytest.mark.parametrize("path", sorted((ROOT / "rules").glob("*.xml")), ids=lambda path: path.name)
def test_every_shipped_rule_is_sound(path):
    assert faults(path.read_bytes()) == []


@pytest.mark.parametrize("tag", GRAMMAR)
def test_every_element_is_in_the_reference(tag):
    reference = "".join(map(text, PAGES))
    assert f"`<{tag}>`" in reference
    for name, kind in GRAMMAR[tag].attributes.items():
        choices = [choice for choice in kind.choices if choice.islower() and choice not in ("true", "false")]
        assert [word for word in (name, *choices) if not re.search(f"`{word}[`=]", reference)] == []


def test_every_filter_and_test_is_documented():
    names = [name for name in (*environment().filters, *environment().tests) if name[0] != "@"]
    assert [name for name in names if f"`{name}`" not in text("templates.md")] == []


@pytest.mark.parametrize(("name", "command"), typer.main.get_command(app).commands.items())
def test_every_command_and_option_is_documented(name, command):
    assert f"| `webant {name}" in text("running.md")
    options = [
        option for param in command.params if not param.hidden for option in param.opts if option.startswith("--")
    ]
    assert [option for option in options if f"`{option}`" not in text("running.md")] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(name)):
        path = PAGES[name].parent / (target or name)
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8", errors="replace"), re.MULTILINE)
        assert not heading or heading in [one.lower().replace(" ", "-") for one in headings]


def test_the_tutorial_and_the_readme_give_what_they_promise(job):
    def teas():
        return len((job.out / "teas.csv").read_text(encoding="utf-8").splitlines()) - 1

    with serving() as site:
        for example, count in zip(blocks("tutorial.md"), (3, 12, 12), strict=True):
            job.run(example, site)
            assert teas() == count
        assert job.sql("SELECT count(*) FROM in_stock") == [(10,)]
        job.out = job.folder / "second"
        job.project('ITEM_PIPELINES = {"own.Tidy": 1}', own=blocks("running.md", "python")[0])
        job.run(blocks("tutorial.md")[-1], site)
        assert teas() == 10
        job.out = job.folder / "third"
        job.project()
        job.run(blocks("README.md")[0], site)
        assert teas() == 5


@pytest.mark.parametrize(("group", "page"), [("rules", "sharing.md"), ("schedule", "schedules.md")])
def test_every_subcommand_and_its_options_are_documented(group, page):
    for name, command in typer.main.get_command(app).commands[group].commands.items():
        words = [name, *(option for param in command.params for option in param.opts if option.startswith("--"))]
        assert [word for word in words if not re.search(rf"[`\[ ]{word}\b", text(page))] == []
