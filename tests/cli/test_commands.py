import csv
import json
import os
import pty
import subprocess
import sys

import pytest

from tests.support.rules import rule
from tests.support.site import page, reply
from webant.cli.sample.server import serving


def test_the_demo_fills_a_table_and_a_file(job):
    assert "Dragon Well" in job.command("demo", "--out", job.out)
    with (job.out / "teas.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["sku"] for row in rows] == [
        f"{kind}0{n}" for kind, count in (("G", 5), ("O", 4), ("B", 3)) for n in range(1, count + 1)
    ]
    assert job.sql("SELECT chinese, category, price, stock, harvested FROM teas WHERE sku = 'G04'") == [
        ("六安瓜片", "Green", 11.25, 15, "2026-04-18")
    ]
    assert job.sql("SELECT celsius, seconds FROM teas_steeps WHERE sku = 'G04' ORDER BY position") == [
        (85, 45),
        (85, 75),
    ]


def test_scrapy_crawls_in_a_folder_made_by_init(job):
    job.command("init")
    with serving() as site:
        assert "12 new" in job.command("crawl", "rule", "-a", "rule=teas", "-a", f"site={site}", module="scrapy")
    assert (job.folder / "out/teas/teas.csv").exists()
    assert "as expected" in job.command("test", "rules/teas.xml")
    assert "already" in job.command("init", code=2)


def test_check_speaks_the_locales_language_and_gives_codes(job):
    job.environment["LANGUAGE"] = "zh_CN"
    (job.folder / "bad.xml").write_text(rule(more='<limits pagse="1"/>'))
    assert '<limits> 没有属性 "pagse"；是不是想写 "pages"？' in job.command("check", "bad.xml", code=2)
    (fault,) = json.loads(job.command("check", "bad.xml", "--json", code=2))["faults"]
    assert (fault["code"], fault["arguments"]["name"]) == ("rule.unknown_attribute", "pagse")
    assert fault["message"].startswith("<limits> has no attribute")
    assert "  主机      {{ site }}（不填写时，site 为 https://books.toscrape.com/）" in job.command("check", "books")
    codes = json.loads(job.command("check", "books", "--json"))["reach_codes"]
    assert [entry["code"] for entry in codes["boundary"]] == ["reach.start_hosts"]


def test_check_names_faults_or_the_reach(job):
    (job.folder / "bad.xml").write_text(rule(more='<page name="q"/>', publish=""))
    assert [line[:10] for line in job.command("check", "bad.xml", code=2).splitlines()] == ["bad.xml:3:", "bad.xml:4:"]
    assert [fault["line"] for fault in json.loads(job.command("check", "bad.xml", "--json", code=2))["faults"]] == [
        3,
        4,
    ]
    reach = json.loads(job.command("check", "books", "--json"))["reach"]
    assert reach["hosts"] == ["{{ site }} (site is https://books.toscrape.com/ unless you give it)"]
    assert (reach["files"], reach["tables"]) == (["books.csv"], ["books"])


def test_check_loads_nothing_heavy():
    code = "import sys, webant.cli.app as a\ntry: a.app(['check', 'teas'])\nfinally: print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "webant.language.reader" in loaded
    assert not {"scrapy", "sqlalchemy", "aiohttp", "dateparser", "babel"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "tea"], 'did you mean "teas"?'),
        (["run", "."], "is a folder"),
        (["run", "http://127.0.0.1/r.xml"], "https"),
        (["run", "teas"], 'teas:3: the param "site" has no value'),
        (["run", "teas", "sight=x"], "Its params are: site"),
        (["run", "teas", "http://127.0.0.1:1/"], "NAME=VALUE"),
        (["run", "teas", "site=example"], "not an http, https, ftp or ftps URL"),
        (["run", "teas", "site=http://127.0.0.1:1/", "--delay", "-1"], "--delay"),
        (["run", "teas", "site=http://127.0.0.1:1/", "--concurrency", "0"], "--concurrency"),
        (["run", "teas", "site=http://127.0.0.1:1/", "--allow", "a b"], "--allow"),
        (["run", "teas", "site=http://127.0.0.1:1/", "--db", "oracle://host/shop"], "sqlite:///"),
        (["run", "teas", "site=http://127.0.0.1:1/", "--out", "file"], "is a file"),
        (["run", "teas", "site=http://127.0.0.1:1/", "--workers", "0"], "--workers"),
        (["run", "teas", "--params", "none.env"], "cannot be read"),
        (["try", "teas", "none.html"], "cannot be read"),
        (["try", "teas", "file", "--page", "lst"], 'did you mean "list"?'),
    ],
)
def test_a_wrong_argument_is_one_message(job, arguments, said):
    (job.folder / "file").write_text("")
    assert said in job.command(*arguments, code=2)
    assert len(job.stderr.splitlines()) == 1


@pytest.mark.parametrize("arguments", [[], ["-a", "rule=<rule/>"], ["-a", "rule=teas", "-a", "crawler=1"]])
def test_scrapy_has_the_same_exit_code_for_a_mistake(job, arguments):
    job.project()
    job.command("crawl", "rule", *arguments, module="scrapy", code=2)
    assert not (job.folder / "out").exists()


def test_params_come_from_a_file_and_arguments_win(job, serve):
    site = serve({"/": page("a")})
    (job.folder / "p.env").write_text(f"SITE={site.url}\nword=file\nother=1\n")
    inline = rule('<record name="r"><field name="text" from="word"/></record>', '<param name="word" default="own"/>')
    report = json.loads(job.command("run", inline, "word=typed", "--params", "p.env", "--out", job.out, "--json"))
    assert job.texts() == ["typed"]
    assert report == job.report


def test_try_shows_one_page_and_stores_nothing(job):
    with serving() as site:
        tea = json.loads(job.command("try", "teas", f"{site}tea/g01.html", "category=Mine", "--json"))
        printed = job.command("try", "teas", f"{site}green/", "--page", "list")
        assert "HTTP 404" in job.command("try", "teas", f"{site}none", code=1)
    fields = tea["records"][0]["fields"]
    assert (tea["page"], fields["price"], fields["category"], fields["notes"]) == ("tea", 14.5, "Mine", None)
    assert f"list  {site}green/?page=2" in printed
    assert not list(job.folder.iterdir())


def test_try_reads_a_saved_page_with_a_draft_rule(job):
    (job.folder / "saved.html").write_bytes(page("新闻", "b", head="<meta charset=gbk>").encode("gbk"))
    tried = json.loads(job.command("try", rule(publish=""), "saved.html", "site=https://a.example/x/", "--json"))
    assert tried["records"] == [{"record": "r", "fields": {"text": "新闻"}}]
    assert tried["links"][0]["url"] == "https://a.example/x/b"


@pytest.mark.parametrize(
    ("routes", "code", "said"),
    [
        ({"/": page("a", "/gone")}, 0, "1 dead"),
        ({}, 1, "could not be read: HTTP 404"),
        ({"/": reply(status=403)}, 1, "could not be read: HTTP 403"),
        ({"/": page("a", "/no"), "/no": reply(status=403)}, 1, "refused 1 of 2"),
        ({"/": page("a", *(f"/{n}" for n in range(20))), "/0": reply(status=403), "*": page("a")}, 0, "1 refused"),
        ({"/": page("a", "/bad"), "/bad": reply("{", type="application/json")}, 1, "is not JSON"),
    ],
)
def test_exit_codes(job, serve, routes, code, said):
    assert said in job.run(rule(), serve(routes), code=code)
    assert job.report["exit_code"] == code


def test_a_terminal_shows_progress(job, serve):
    site = serve({"*": lambda hit: page(hit.path, f"{hit.path}1")})
    job.environment["TERM"] = "xterm"
    master, terminal = pty.openpty()
    process = job.start(*job.arguments(rule(more='<limits pages="6" delay="0.2"/>'), site), stderr=terminal)
    process.communicate(timeout=60)
    shown = os.read(master, 100_000).decode(errors="replace")
    os.close(master)
    os.close(terminal)
    assert any(f"test: {count} pages" in shown for count in range(1, 7))
