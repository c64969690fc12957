"""Keys, duplicates, and what later runs and targets make of them."""

import json

from tests.end_to_end.test_walking import slow
from tests.support.rules import rule
from tests.support.site import page, reply

KEYED = """<follow page="p"/><record name="r" css="li" key="id"><field name="id" css="b" type="integer"/>
           <field name="text" css="i"/></record>"""
BOTH = '<publish record="r" file="r.jsonl"/><publish record="r" table="r"/>'


def items(*pairs, links=()):
    return "".join(f"<li><b>{key}</b><i>{text}</i></li>" for key, text in pairs) + page(None, *links)


def counts(job):
    return {name: count for name, count in job.report["records"].items() if count}


def test_equal_records_stay_on_one_page_and_are_dropped_across_pages(job, serve):
    twice = page("a") + page("a") + page("b")
    site = serve({"/": page(None, "/1", "/2"), "/1": slow(twice, 0.2), "/2": page("c") + page("b") + page("a")})
    job.run(rule(publish=BOTH), site)
    assert job.texts() == ["a", "a", "b", "c"]
    assert counts(job) == {"new": 4, "duplicate": 2}
    assert sorted(job.sql("SELECT text FROM r")) == [("a",), ("a",), ("b",), ("c",)]


def test_of_two_records_with_one_key_the_first_on_the_site_wins(job, serve):
    site = serve(
        {"/": items(links=("/1", "/2")), "/1": slow(items((1, "first")), 1.5), "/2": items((1, "second"), (2, "b"))}
    )
    job.run(rule(KEYED, publish=BOTH), site)
    assert job.texts() == ["first", "b"]
    assert job.sql("SELECT * FROM r ORDER BY id") == [(1, "first"), (2, "b")]
    (conflict,) = job.records("rejected.jsonl")
    assert (conflict["url"], conflict["fields"]) == (f"{site.url}2", {"id": 1, "text": "second"})


def test_keyed_records_accumulate_and_are_updated_in_place(job, serve):
    site = serve({"/": items((1, "a"), (2, "b"), (3, "c"))})
    job.run(rule(KEYED, publish=BOTH), site)
    site.routes["/"] = items((4, "d"), (3, "C"), (2, "b"))
    job.run(rule(KEYED, publish=BOTH), site)
    assert job.texts() == ["d", "C", "b", "a"]
    assert counts(job) == {"new": 1, "changed": 1, "unchanged": 1, "not_seen": 1}
    assert job.sql("SELECT text FROM r ORDER BY id") == [("a",), ("b",), ("C",), ("d",)]


def test_records_without_a_key_are_replaced_when_their_page_is_read_again(job, serve):
    site = serve({"/": page("old", "/a", "/b"), "/a": page("a"), "/b": page("b")})
    job.run(rule(publish=BOTH), site)
    site.routes |= {"/": page("new", "/a", "/b"), "/a": reply(status=404)}
    job.run(rule(publish=BOTH), site)
    assert job.texts() == ["new", "a", "b"]
    assert sorted(job.sql("SELECT text FROM r")) == [("a",), ("b",), ("new",)]


def test_a_run_that_finds_nothing_fails_and_replaces_nothing(job, serve):
    site = serve({"/": page("a")})
    job.run(rule(publish=BOTH), site)
    site.routes["/"] = page()
    assert 'the record "r" found nothing' in job.run(rule(publish=BOTH), site, code=1)
    assert (job.texts(), job.sql("SELECT text FROM r")) == (["a"], [("a",)])


def test_a_changed_key_leaves_no_twins(job, serve):
    site = serve({"/": items((1, "a"), (2, "b"))})
    job.run(rule(KEYED), site)
    site.routes["/"] = items((1, "a"))
    job.run(rule(KEYED.replace('key="id"', 'key="text"')), site)
    assert job.texts() == ["a", "b"]


def test_a_key_that_gains_a_type_leaves_no_twins(job, serve):
    site = serve({"/": items((1, "a"))})
    job.run(rule(KEYED.replace('type="integer"', ""), publish=BOTH), site)
    job.run(rule(KEYED, publish=BOTH), site)
    assert (job.texts(), job.sql("SELECT text FROM r")) == (["a"], [("a",)])


def test_a_condition_chooses_records_for_files_and_tables(job, serve):
    publish = BOTH.replace("/>", " if=\"text != 'sold'\"/>")
    site = serve({"/": items((1, "a"), (2, "sold"), (3, "c"))})
    job.run(rule(KEYED, publish=publish), site)
    job.sql("INSERT INTO r VALUES (2, 'by hand')")
    site.routes["/"] = items((1, "sold"), (2, "sold"), (3, "c"))
    job.run(rule(KEYED, publish=publish), site)
    assert job.texts() == ["c"]
    assert job.sql("SELECT * FROM r ORDER BY id") == [(2, "by hand"), (3, "c")]


def test_a_deleted_file_or_table_is_filled_again(job, serve):
    site = serve({"/": items((1, "a"))})
    job.run(rule(KEYED, publish=BOTH), site)
    (job.out / "r.jsonl").unlink()
    job.sql("DROP TABLE r")
    job.run(rule(KEYED, publish=BOTH), site)
    assert (job.texts(), job.sql("SELECT text FROM r")) == (["a"], [("a",)])


def test_rejections_and_unreadable_values_are_reported(job, serve):
    site = serve({"/": items((1, ""), ("none\x1b[H", "b"), (3, ""), (4, "d"))})
    printed = job.run(rule(KEYED), site)
    (rejected,) = job.records("rejected.jsonl")
    assert (rejected["url"], rejected["line"], rejected["fields"]) == (site.url, 3, {"id": None, "text": "b"})
    assert "holds no number" in rejected["reason"]
    assert [problem["kind"] for problem in job.records("problems.jsonl")] == ["unreadable"]
    assert job.report["mostly_empty"] == ["r.text"]
    assert "\x1b" not in printed


def test_expectations_set_the_exit_code(job, serve):
    site = serve({"/": items((1, "a"), (2, ""))})
    job.run(rule(KEYED, '<expect record="r" min="2" max="2"/><expect record="r" field="text" filled="50%"/>'), site)
    printed = job.run(
        rule(KEYED, '<expect record="r" min="3"/><expect record="r" field="text" filled="95%"/>'), site, code=1
    )
    assert "at least 3" in printed
    assert "filled in 50.0%" in printed


def scrapy(job, source, site, *options, code=0):
    (job.folder / "site.xml").write_text(source)
    arguments = ("-a", "rule=site.xml", "-a", f"site={site.url}", "-a", "_job=7", "-s", f"WEBANT_OUT={job.out}")
    return job.command("crawl", "rule", *arguments, *options, module="scrapy", code=code)


PIPELINES = """
from scrapy.exceptions import DropItem

class Shout:
    async def process_item(self, item):
        if item["text"] == "drop":
            raise DropItem("unwanted")
        if item["text"] == "crash":
            return 1 / 0
        return {**item, "text": item["text"].upper(), "from": item.name}
"""


def test_a_users_pipeline_and_scrapys_feed(job, serve):
    job.project('ITEM_PIPELINES = {"own.Shout": 300}', own=PIPELINES)
    site = serve(
        {
            "/": items(links=("/1", "/2")),
            "/1": slow(items((1, "a")), 0.2),
            "/2": items((2, "b"), (3, "drop"), (1, "a")),
        }
    )
    scrapy(job, rule(KEYED.replace("integer", "decimal"), publish=BOTH), site, "-O", "feed.json")
    expected = [{"id": 1, "text": "A", "from": "r"}, {"id": 2, "text": "B", "from": "r"}]
    assert json.loads((job.folder / "feed.json").read_text()) == job.records() == expected
    assert job.report["problems"] == {"dropped": 1}


def test_a_pipeline_that_crashes_fails_the_run_and_loses_nothing(job, serve):
    job.project('ITEM_PIPELINES = {"own.Shout": 300}\nLOG_ENABLED = False', own=PIPELINES)
    assert "ZeroDivisionError" in job.run(rule(KEYED), serve({"/": items((1, "crash"), (2, "b"))}), code=1)
    assert job.texts() == ["B"]
    assert job.records("rejected.jsonl")[0]["fields"] == {"id": 1, "text": "crash"}


def test_a_feed_can_stand_in_for_publish_and_its_failure_counts(job, serve):
    job.project()
    site = serve({"/": page("=1+1")})
    scrapy(job, rule(publish=""), site, "-O", "feed.csv")
    assert (job.folder / "feed.csv").read_text().split() == ["text", "'=1+1"]
    scrapy(job, rule(publish=""), site, "-o", "-:jsonl")
    assert json.loads(job.stdout) == {"text": "=1+1"}
    assert "feed" in scrapy(job, rule(), site, "-O", "feed.csv/under-a-file.json", code=1)
    assert "nothing publishes" in scrapy(job, rule(publish=""), site, code=2)


def test_a_file_of_stores_is_not_taken_for_the_jobs_own(job, serve):
    site = serve({"/": page("a")})
    for _ in range(2):
        job.run(rule(publish='<publish record="r" file="store.json"/>'), site)
    assert "complete" in job.command("status", job.out)
