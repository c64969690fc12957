import json

from tests.support.rules import faults, rule
from tests.support.samples import locked_pdf, mp3, pdf, png
from tests.support.site import reply

ROWS = '<record name="r" key="file" css="a"><field name="file" type="file"{}/>{}</record>'
FILES = {
    "a.mp3": mp3(title="绿茶", artist="Björk", seconds=3),
    "b.pdf": pdf(["Green tea", "Oolong"], title="Teas", author="Lu Yu", date="D:20240301"),
    "c.png": png(),
    "d.pdf": locked_pdf(),
}


def library(serve):
    routes = {f"/{name}": reply(data, type=None, ETag='"1"') for name, data in FILES.items()}
    return serve(routes | {"/": reply("".join(f'<a href="{name}">see {name}</a>' for name in FILES), ETag='"1"')})


def described(job):
    return [{name: value for name, value in one.items() if value and name != "file"} for one in job.records()]


def test_a_record_gains_the_metadata_of_its_pdf_or_mp3_and_keeps_it_when_replayed(job, serve):
    site = library(serve)
    expected = [
        {"file_title": "绿茶", "file_artist": "Björk", "file_duration": 3},
        {"file_title": "Teas", "file_author": "Lu Yu", "file_date": "2024-03-01", "file_pages": 2},
        {},
        {},
    ]
    job.run(rule(ROWS.format("", "")), site)
    assert described(job) == expected
    assert "locked" in (job.out / "problems.jsonl").read_text()
    kept = {path: path.stat().st_mtime_ns for path in (job.out / ".media").iterdir()}
    site.routes |= {path: reply(status=304) for path in site.routes}
    job.run(rule(ROWS.format("", "")), site)
    assert (described(job), job.report["records"]["unchanged"], job.report["replayed"]) == (expected, 4, 1)
    assert [path.stat().st_mtime_ns for path in kept] == [*kept.values()] != []


def test_the_rules_own_field_wins_and_metadata_can_be_turned_off(job, serve):
    job.run(rule(ROWS.format("", '<field name="file_title"/>')), library(serve))
    assert described(job)[0] == {"file_title": "see a.mp3", "file_artist": "Björk", "file_duration": 3}
    job.out = job.folder / "other"
    job.run(rule(ROWS.format(' metadata="false"', "")), library(serve))
    assert [list(record) for record in job.records()] == [["file"]] * 4
    assert "metadata is for" in faults(rule('<record name="r"><field name="v" metadata="false"/></record>'))[0]


def test_lists_and_nested_records_gain_it_too(job, serve):
    filters = """<record name="r"><field name="all" css="a" type="file" all="true"/>
        <record name="song" css="a:first-child"><field name="file" type="file"/></record></record>"""
    job.run(rule(filters), library(serve))
    [record] = job.records()
    assert (record["all_title"], record["song"][0]["file_artist"]) == (["绿茶", "Teas", None, None], "Björk")


def test_a_publish_can_choose_by_it_and_name_it_in_a_column(job, serve):
    publish = '<publish record="r" table="songs" if="file_artist" key="artist"><column name="artist" value="{{ file_artist }}"/></publish>'
    job.run(rule(ROWS.format("", ""), publish=publish), library(serve))
    assert job.sql("SELECT artist FROM songs") == [("Björk",)]


def test_the_index_has_the_downloaded_files_once_each_until_no_page_has_them(job, serve):
    site = library(serve)
    site.routes["/again"] = '<a href="a.mp3">the same</a>'
    starts = '<start url="{{ site }}" page="p"/><start url="{{ site }}again" page="p"/>'
    source = rule("<index/>" + ROWS.format("", ""), start=starts)
    job.run(source, site)
    assert job.sql("SELECT mp3_artist, mp3_title, mp3_duration FROM mp3") == [("Björk", "绿茶", 3)]
    assert ("/b.pdf", "Green tea\n\nOolong") in job.sql("SELECT filename, pdf_text FROM pdf")
    job.command("search", job.out, "oolong", "--json")
    assert [hit["url"] for hit in json.loads(job.stdout)] == [f"{site.url}b.pdf"]
    site.routes["/"] = '<a href="a.mp3">only this</a>'
    job.run(source, site, "--fresh")
    assert (job.sql("SELECT count(*) FROM mp3"), job.sql("SELECT count(*) FROM pdf")) == ([(1,)], [(0,)])


OPENED = """<record name="r" key="name" css="a"><field name="name"/><open><field name="file" css="a" type="file"/></open></record>"""
SONGS = '<publish record="r" table="songs" if="file_artist"/><publish record="r" table="files"/>'


def test_metadata_stands_with_a_dead_page_shows_in_a_dry_run_and_goes_with_its_file(job, serve):
    site, source = library(serve), rule(OPENED, publish=SONGS)
    site.routes |= {"/": '<a href="one">one</a>', "/one": '<a href="a.mp3">song</a>'}
    assert "1 inserted" in job.run(source, site, "--dry-run").partition("table files")[0]
    job.run(source, site)
    del site.routes["/one"]
    job.run(source, site)
    assert job.sql("SELECT file_artist FROM songs") == [("Björk",)]
    site.routes["/one"] = '<a href="c.png">picture</a>'
    job.run(source, site, "--fresh")
    assert job.sql("SELECT file_artist, file_title FROM files") == [(None, None)]
