import json

from tests.support.rules import rule
from tests.support.site import page, reply
from webant.job.report.report import Report
from webant.job.report.summary import summary

PRICED = '<follow page="p"/><record name="r"><field name="price" css=".x" type="decimal"/></record>'


def troubled(serve):
    return serve({"/": page("dear", "/gone", "/shut", "https://elsewhere.example/"), "/shut": reply(status=403)})


def test_the_terminal_speaks_chinese_by_locale_and_the_files_stay_english(job, serve):
    site = troubled(serve)
    job.environment["LANGUAGE"] = "zh_CN"
    printed = job.run(rule(PRICED), site, code=1)
    assert all(words in printed for words in ("test：失败", "已读取 1", "1 在范围之外", "3 个页面中有 1 个被网站拒绝"))
    assert job.report["failures"] == ["the site refused 1 of 3 pages"]
    assert summary(Report.from_saved(job.report)).text("zh") == job.stdout.rstrip("\n")
    assert "已跳过：在范围之外" in job.command("why", job.out, "https://elsewhere.example/")
    assert "site.xml:3: " in (said := job.run(rule(PRICED.replace("css=", "csss=")), site, code=2))
    assert '是不是想写 "css"？' in said


def test_the_json_outputs_have_codes(job, serve):
    site = troubled(serve)
    job.run(rule(PRICED), site, "--json", code=1)
    report = json.loads(job.stdout)
    assert report["failure_codes"] == [{"code": "run.pages_refused", "arguments": {"refused": 1, "asked": 3}}]
    assert report["skipped_codes"] == [{"code": "skip.outside", "arguments": {}, "count": 1}]
    problems = {one["kind"]: (one["code"], one["arguments"]) for one in job.records("problems.jsonl")}
    assert problems["dead"] == ("common.http_status", {"status": 404})
    assert "common.text" not in json.dumps([problems, report["examples"]])
    job.command("why", job.out, f"{site.url}shut", "--json")
    assert json.loads(job.stdout)["visits"][0]["arguments"] == {"status": 403}
