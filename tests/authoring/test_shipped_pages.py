import shutil
import zipfile
from pathlib import Path

import pytest

from webant.authoring.saved_pages.replay import replay
from webant.job.inputs.rule_loader import load_rule

RULES = sorted(Path(__file__).parents[2].joinpath("rules").glob("*.xml"))


@pytest.mark.parametrize("file", RULES, ids=lambda file: file.stem)
def test_every_rule_gives_what_its_saved_pages_expect(file):
    rule = load_rule(str(file))
    pages = replay(rule, file.with_suffix(".pages"))
    assert {one.page for one in pages} == {one.name for one in rule.pages}
    assert [(one.name, one.fault, one.differences) for one in pages if not one.passed] == []
    assert all(one.expected for one in pages)


@pytest.mark.parametrize("name", ["forum", "index", "db-migration"])
def test_saved_pages_are_read_from_a_zip_after_a_change_of_line_ends(name, tmp_path):
    folder = shutil.copytree(RULES[0].with_name(f"{name}.pages"), tmp_path / "copy")
    with zipfile.ZipFile(tmp_path / "egg.zip", "w") as egg:
        for file in folder.iterdir():
            data = file.read_bytes()
            egg.writestr(
                f"r.pages/{file.name}", data if b"\0" in data else b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
            )
    pages = replay(load_rule(name), zipfile.Path(tmp_path / "egg.zip") / "r.pages")
    assert pages
    assert all(one.passed for one in pages)
