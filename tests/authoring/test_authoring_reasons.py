"""The commands for making a rule give codes in their JSON, and speak Chinese by the locale."""

import json
import pickle

import pytest

from webant.authoring.wizard.preview import Preview
from webant.reasons import Reason

RULE = """<rule version="1" name="r"><start url="https://shop.example/" page="p"/><page name="p">
  <record name="r"><field name="t" css="h1"/><field name="n" css="b" type="integer"/></record></page></rule>"""
SITEMAP = {
    "startUrl": ["https://shop.example/"],
    "selectors": [
        {"id": "t", "type": "SelectorText", "parentSelectors": ["_root"], "selector": "h1"},
        {"id": "u", "type": "SelectorText", "parentSelectors": ["_root"], "selector": "p["},
    ],
}


@pytest.fixture
def chinese(job):
    job.environment["LANGUAGE"] = "zh_CN"
    (job.folder / "r.xml").write_text(RULE)
    (job.folder / "p.html").write_text("<h1>Tea</h1><b>many</b>")
    return job


def test_try_and_test(chinese):
    assert "无法读取：" in chinese.command("try", "r.xml", "p.html", "--save")
    chinese.command("try", "r.xml", "p.html", "--json")
    (problem,) = json.loads(chinese.stdout)["problems"]
    assert (problem["code"], problem["arguments"]["field"]) == ("extraction.in_field", "n")
    assert problem["reason"].isascii()
    (chinese.folder / "r.xml").write_text(RULE.replace("h1", "h2"))
    assert '预期为 "Tea"' in chinese.command("test", "r.xml", code=1)
    assert '没有规则 "other"' in chinese.command("test", "other", "--json", code=2)
    assert json.loads(chinese.stdout)["rules"][0]["code"] == "input.no_rule"


def test_import_keeps_the_comments_of_its_rule_in_english(chinese):
    (chinese.folder / "s.json").write_text(json.dumps(SITEMAP))
    chinese.command("import", "s.json", "--json")
    imported = json.loads(chinese.stdout)
    assert imported["notes"][0]["code"] == "import.left_out"
    assert "left out, since" in imported["rule"]
    assert '说明："u"：已略去，因为它的选择器' in chinese.stderr


def test_a_preview_knows_the_status_of_its_trouble_on_the_far_side_of_the_pipe():
    refused = Reason("common.at", place="https://shop.example/", reason=Reason("common.http_status", status=401))
    assert pickle.loads(pickle.dumps(Preview(trouble=refused))).status == 401
    assert Preview(trouble=Reason.of("https://shop.example/HTTP 401: no answer")).status is None
