"""Whole runs of <index>, judged by the tables that they leave."""

import shutil
import threading

import pytest

from tests.conftest import Job, wait_until
from tests.support.samples import mp3, pdf
from tests.support.site import redirect, reply

RULE = """<rule version="1" name="t"><param name="site"/>PARAMS<start url="{{ site }}" page="any"/>
<page name="any"><follow page="any"/>INDEX</page>MORE</rule>"""
TABLES = ("pages", "rels", "images", "mp3", "pdf")


def rule(index="<index/>", params="", more=""):
    return RULE.replace("INDEX", index).replace("PARAMS", params).replace("MORE", more)


def html(text, *links, title="", head=""):
    anchors = "".join(f'<li><a href="{href}">{label}</a>' for href, label in links)
    return f"<!doctype html><head><title>{title}</title>{head}</head><p>{text}</p><ul>{anchors}</ul>"


def small_site():
    return {
        "/": html("Home 🍵", ("/a", "Green"), ("/b", "Black"), ("https://else.example/x?y=1", "Else"), title="Teas"),
        "/a": html('Sencha <img src="data:," data-src="/leaf.png" alt="Leaf" title="A leaf">', ("/b", "Dark"), ("/s.mp3", "Song")),
        "/b": html("Assam", ("/p.pdf", "Price list"), ("/n.txt", "Notes"), ("/", "Home")),
        "/s.mp3": reply(mp3(title="Rain", artist="Kettle", album="Steam", genre="Folk", seconds=3), type="audio/mpeg"),
        "/p.pdf": reply(pdf("Oolong costs ten"), type="application/pdf"),
        "/n.txt": reply("plain\0words", type="text/plain"),
    }  # fmt: skip


def dump(database, *, ids=True):
    return {table: sorted((row[not ids and table != "rels" :] for row in database.sql(f"SELECT * FROM {table}")), key=repr) for table in TABLES}  # fmt: skip


def paths(source):
    return sorted(page for (page,) in source.sql("SELECT page FROM pages"))


def test_every_table_is_filled_and_follows_the_site(job, serve, database):
    site = serve(small_site())
    job.run(rule('<index cache="true"/>'), site, "--db", database.url)
    hosts = {name: id for id, name in database.sql("SELECT id, hostname FROM hostlist")}
    own = hosts["127.0.0.1"]
    assert database.sql("SELECT port, status, scheme FROM hostlist WHERE hostname = 'else.example'") == [(443, None, "https")]  # fmt: skip
    assert database.sql("SELECT page, title, anchor_text, level, anchors, kind FROM pages ORDER BY page") == [
        ("/", "Teas", "Home", 0, "Home", "html"),
        ("/a", "", "Green", 1, "Green", "html"),
        ("/b", "", "Black", 1, "Black\nDark", "html"),
        ("/n.txt", "Notes", "Notes", 2, "Notes", "text"),
        ("/p.pdf", "Price list", "Price list", 2, "Price list", "pdf"),
    ]
    assert database.sql("SELECT text, cache, host_id FROM pages WHERE page = '/'") == [("Home 🍵\nGreen\nBlack\nElse", site.routes["/"], own)]  # fmt: skip
    assert database.sql("SELECT text FROM pages WHERE page = '/n.txt'") == [("plain words",)]
    assert database.sql('SELECT page FROM pages ORDER BY "rank" DESC')[0] == ("/b",)
    links = database.sql("SELECT host_id, page, linkedhost_id, linkedpage, textlink FROM rels")
    assert len(links) == 8
    assert (own, "/", hosts["else.example"], "/x?y=1", "Else") in links
    assert database.sql("SELECT src_host_id, src_page, image_host_id, image, alt_text, title_text FROM images") == [(own, "/a", own, "/leaf.png", "Leaf", "A leaf")]  # fmt: skip
    assert database.sql("SELECT filename, mp3_artist, mp3_title, mp3_album, mp3_genre, mp3_duration FROM mp3") == [("/s.mp3", "Kettle", "Rain", "Steam", "Folk", 3)]  # fmt: skip
    assert database.sql("SELECT filename, pdf_size, pdf_text FROM pdf") == [("/p.pdf", len(pdf("Oolong costs ten")), "Oolong costs ten")]  # fmt: skip

    before, ids = dump(database), dict(database.sql("SELECT page, id FROM pages"))
    job.run(rule('<index cache="true"/>'), site, "--db", database.url)
    assert dump(database) == before

    del site.routes["/n.txt"]
    site.routes["/a"] = site.routes["/a"].replace("Sencha", "Matcha")
    site.routes["/s.mp3"] = reply(mp3(title="Snow"), type="audio/mpeg")
    job.run(rule('<index cache="true"/>'), site, "--db", database.url)
    del ids["/n.txt"]
    assert dict(database.sql("SELECT page, id FROM pages")) == ids
    assert database.sql("SELECT page FROM pages WHERE text LIKE 'Matcha%'") == [("/a",)]
    assert dump(database)["images"] == before["images"]
    assert database.sql("SELECT mp3_title, id FROM mp3")[0][0] == "Snow"
    assert database.sql("SELECT id FROM mp3")[0][0] > before["mp3"][0][0]

    before = dump(database, ids=False)
    database.sql("DROP TABLE rels", "DELETE FROM pdf")
    job.command("export", job.out, "--db", database.url)
    assert dump(database, ids=False) == before


def test_an_unchanged_site_writes_nothing_and_an_outage_empties_nothing(job, serve):
    site = serve(small_site())
    job.hurried()
    job.run(rule(), site)
    for table in (*TABLES, "webant_claims"):
        for event in ("INSERT", "UPDATE", "DELETE"):
            job.sql(f"CREATE TRIGGER no_{event}_{table} BEFORE {event} ON {table} BEGIN SELECT raise(ABORT, 'no'); END")
    job.run(rule(), site)
    assert job.report["outputs"][0]["rows"] == {"inserted": 0, "changed": 0, "deleted": 0, "refused": 0}
    assert job.sql("PRAGMA journal_mode") == [("wal",)]
    site.routes = {"*": reply(status=404)}
    assert "could not be written" not in job.run(rule(), site, code=1)
    assert len(paths(job)) == 5


def test_twins_are_stored_once_and_one_takes_the_others_place(job, serve):
    twin = html("Same", ("leaf", "Leaf"))
    home = html("Home", ("/index.html", "Start"), ("/deep/", "Deep"), ("/z/", "Zed"), ("/old", "Moved"))
    site = serve(
        {
            "/": home,
            "/index.html": home,
            "/deep/": html("Deep", ("/a/", "Twin")),
            "/z/": twin,
            "/a/": twin,
            "/z/leaf": html("One"),
            "/a/leaf": html("Two"),
            "/old": redirect("/new"),
            "/new": html("New"),
        }
    )
    job.run(rule(), site)
    assert paths(job) == ["/", "/a/leaf", "/deep/", "/new", "/z/", "/z/leaf"]
    assert job.sql("SELECT anchor_text, anchors, level FROM pages WHERE page IN ('/z/', '/new') ORDER BY page") == [
        ("Moved", "Moved", 1),
        ("Zed", "Zed\nTwin", 1),
    ]
    del site.routes["/z/"]
    # What only a dead page led to is still read in the run that first finds it dead.
    for behind in (["/z/leaf"], []):
        job.run(rule(), site)
        assert paths(job) == ["/", "/a/", "/a/leaf", "/deep/", "/new", *behind]


def test_noindex_and_nofollow_are_obeyed_also_when_they_come_later(job, serve):
    site = serve(
        {
            "/": html('<a rel="ugc nofollow" href="/no1">x</a><a rel=nofollow href="/c">c</a>', ("/a", "a"), ("/b", "b"), ("/c", "c")),
            "/a": html("A", ("/yes", "y"), head='<meta name="ROBOTS" content="NoIndex">'),
            "/b": reply(html("B", ("/no2", "n")), X_Robots_Tag="nofollow"),
            "/c": html("C", ("/yes", "y")),
            "/yes": html("Yes"),
        }
    )  # fmt: skip
    job.run(rule(), site)
    assert paths(job) == ["/", "/b", "/c", "/yes"]
    assert sorted(site.paths) == ["/", "/a", "/b", "/c", "/yes"]
    assert len(job.sql("SELECT * FROM rels WHERE linkedpage LIKE '/no_'")) == 2
    site.routes["/c"] = html("C", ("/yes", "y"), head='<meta name="webant" content="none">')
    job.run(rule(), site)
    assert paths(job) == ["/", "/b", "/yes"]


def test_css_and_fields_and_two_databases(job, serve):
    site = serve({"/": '<h1>Shelf</h1><div><div>Kept</div></div><p>Left <a href="/p.pdf">Report</a>', "/p.pdf": reply(pdf(), type="application/pdf")})  # fmt: skip
    text = """<rule version="1" name="t"><param name="site"/><param name="hosts" type="database"/>
      <start url="{{ site }}" page="list"/>
      <page name="list"><field name="shelf" css="h1"/><follow css="a" page="file"/><index css="div" hosts-db="hosts"/></page>
      <page name="file"><index hosts-db="hosts">
        <field name="title" value="From {{ shelf }}"/><field name="where" value="{{ shelf }}"/>
      </index></page></rule>"""
    job.run(text, site, f"hosts=sqlite:///{job.out}/hosts.db")
    assert job.sql("SELECT title, text, fields FROM pages ORDER BY page") == [("Shelf", "Kept", ""), ("From Shelf", "Hello", "Shelf")]  # fmt: skip
    assert job.sql("SELECT linkedpage FROM rels", "hosts.db") == [("/p.pdf",)]
    assert not job.sql("SELECT name FROM sqlite_master WHERE name IN ('rels', 'hostlist')")
    job.sql("DROP TABLE rels", "hosts.db")
    job.command("export", job.out)
    assert job.sql("SELECT linkedpage FROM rels", "hosts.db") == [("/p.pdf",)]


def test_a_menu_without_markup_is_left_out(job, serve):
    menu = "".join(f'<div><a href="/{name}">{name} tea</a></div>' for name in "abcd")
    routes = {f"/{name}": f"{menu}<h1>All about {name}</h1><p>Price<p>{ord(name)}<div>© Us</div>" for name in "abcd"}
    job.run(rule(), serve(routes | {"/": f"{menu}<h1>Contents</h1>{menu}<div>© Us</div>"}))
    texts = dict(job.sql("SELECT page, text FROM pages"))
    assert texts["/a"] == "All about a\nPrice\n97"
    assert texts["/"] == "Contents\na tea\nb tea\nc tea\nd tea"


def test_jobs_that_share_a_database_keep_each_others_pages(job, serve, database, tmp_path_factory):
    site, other = serve(small_site()), Job(tmp_path_factory.mktemp("other"))
    both = [one.start(*one.arguments(rule(), site, "--db", database.url)) for one in (job, other)]
    assert [(process.communicate()[1], process.returncode) for process in both] == [("", 0)] * 2
    assert (len(paths(database)), len(database.sql("SELECT * FROM rels"))) == (5, 8)
    del site.routes["/n.txt"]
    job.run(rule(), site, "--db", database.url)
    assert "/n.txt" in paths(database)
    other.run(rule(), site, "--db", database.url)
    assert "/n.txt" not in paths(database)


def held_back(site, path):
    """The page is answered once the result is set."""
    gate, answer = threading.Event(), site.routes[path]
    site.routes[path] = lambda _: gate.wait(60) and answer
    return gate


def has_pages(source):
    try:
        return bool(paths(source))
    except Exception:
        return False


def test_tables_fill_as_the_run_goes_and_a_kill_changes_nothing(job, serve):
    site = serve(small_site())
    gate = held_back(site, "/b")
    with job.start(*job.arguments(rule(), site)) as process:
        wait_until(lambda: (job.out / "data.db").exists() and has_pages(job))
        process.kill()
    gate.set()
    query = "SELECT page, text, level, rank, anchors, digest FROM pages ORDER BY page"
    job.run(rule(), site)
    resumed = job.sql(query), sorted(job.sql("SELECT page, linkedpage FROM rels"))
    shutil.rmtree(job.out)
    job.run(rule(), site)
    assert resumed == (job.sql(query), sorted(job.sql("SELECT page, linkedpage FROM rels")))


def test_a_database_that_goes_away_loses_nothing(job, serve, served_database):
    site = serve(small_site())
    gate = held_back(site, "/b")
    with job.start(*job.arguments(rule(), site, "--db", served_database.url)) as process:
        wait_until(lambda: has_pages(served_database))
        served_database.server.stop()
        gate.set()
        printed = "".join(process.communicate())
    assert (process.returncode, "the pages are safe" in printed, "Traceback" in printed) == (1, True, False), printed
    served_database.server.start()
    site.hits.clear()
    job.run(rule(), site, "--db", served_database.url)
    assert (len(paths(served_database)), site.paths) == (5, [])


def test_a_page_past_the_packet_limit_is_reported_and_a_long_url_is_whole(job, serve, new_database):
    database, long = new_database("mariadb"), "/" + "x" * 5000
    site = serve({"/": html("Home", ("/big", "Big"), (long, "Long")), "/big": html("茶" * 400_000), long: html("Far")})
    ((usual,),) = database.sql("SELECT @@max_allowed_packet")
    database.sql("SET GLOBAL max_allowed_packet = 1048576")
    try:
        printed = job.run(rule(), site, "--db", database.url)
    finally:
        database.sql(f"SET GLOBAL max_allowed_packet = {usual}")
    assert "/big is not in the index" in printed
    assert "max_allowed_packet" in printed
    assert paths(database) == ["/", long]
    job.command("export", job.out, "--db", database.url)
    assert paths(database) == ["/", "/big", long]


def test_a_dry_run_says_what_it_would_do(job, serve):
    site = serve(small_site())
    assert "6 inserted" in job.run(rule(), site, "--dry-run")
    assert not (job.out / "data.db").exists()
    job.run(rule(), site)
    before = dump(job)
    del site.routes["/n.txt"]
    assert "1 deleted" in job.run(rule(), site, "--dry-run")
    assert dump(job) == before


def test_publishing_into_a_table_of_the_index_is_refused_before_the_crawl(job, serve):
    site = serve(small_site())
    text = rule(
        '<index/><record name="r"><field name="t" css="p"/></record>', more='<publish record="r" table="pages"/>'
    )
    assert '"pages" is a table of <index>' in job.run(text, site, code=2)
    assert not site.hits


def test_linked_hosts_are_queued(job, serve):
    body = '<a href="http://one.example/">1</a><a rel=nofollow href="http://two.example/">2</a><img src="//three.example/i">'
    job.run(rule('<index external="queue"/>'), serve({"/": body}))
    assert job.sql("SELECT hostname, status FROM hostlist WHERE port = 80 ORDER BY hostname") == [
        ("one.example", 0),
        ("three.example", None),
        ("two.example", None),
    ]


def test_a_css_that_matches_nothing_is_reported(job, serve):
    site = serve({"/": html("<b>Home</b>", ("/a", "A")), "/a": html("Plain")})
    assert 'css="b" matches nothing on 1 of the pages' in job.run(rule('<index css="b"/>'), site)


@pytest.mark.parametrize(("start", "indexed"), [("node.js", ["/node.js/", "/node.js/a"]), ("node.js/a", ["/node.js/", "/node.js/a"]), ("b.txt", ["/", "/b.txt"])])  # fmt: skip
def test_the_built_in_rule_keeps_to_the_folder_that_its_start_turns_out_to_be_in(job, serve, start, indexed):
    routes = {path: html(path, ("./", "Up"), ("/", "Top"), ("a", "A")) for path in ("/", "/b.txt", "/node.js/", "/node.js/a")}  # fmt: skip
    site = serve(routes | {"/node.js": redirect("/node.js/")})
    job.command("run", "index", f"site={site.url}{start}", "--out", job.out)
    assert paths(job) == indexed
