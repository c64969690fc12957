import shutil
import threading
from hashlib import md5
from pathlib import Path
from urllib.parse import unquote

from warcio.archiveiterator import ArchiveIterator

from tests.conftest import wait_until
from tests.support.site import page, redirect, reply
from webant.extraction.nodes import parse_html

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def tagged(body, type="text/html; charset=utf-8", **headers):
    tag = md5(body.encode() if isinstance(body, str) else body).hexdigest()
    return lambda hit: (
        reply(status=304) if hit.headers.get("if-none-match") == tag else reply(body, type=type, ETag=tag, **headers)
    )


def mirror(job, site, *options, code=0):
    return job.command("run", "mirror", f"site={site.url}", "--out", job.out, *options, code=code)


def contents(job):
    root = job.out / "mirror"
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def times(job):
    return {path.name: path.stat().st_mtime_ns for path in (job.out / "mirror").rglob("*.*") if path.is_file()}


def home(job, site):
    return job.out / "mirror" / f"127.0.0.1_{site.port}"


def followed(file):
    """What each link of a saved page leads to: a file's bytes, or an absolute address."""
    addresses = [node.attrs["href"] for node in parse_html(file.read_text()).css("a")]
    return [
        one if "://" in one else Path(file.parent, unquote(one.partition("#")[0])).read_bytes() for one in addresses
    ]


def small_site():
    head = '<link rel="stylesheet" href="s.css?v=3">'
    return {
        "/": tagged(page("home", "a", "b.html", "old", head=head), Set_Cookie="id=crumb"),
        "/a": tagged(page("a", "/", head=head)),
        "/b.html": tagged(page("b", "/") + '<img src="b.png">'),
        "/old": redirect("/a", 301),
        "/s.css?v=3": tagged('@import "deep/t.php";', "text/css"),
        "/deep/t.php": tagged('@import "../s.css?v=3";p{background:url(../p.png)}', "text/html"),
        "/p.png": tagged(PNG, "image/png"),
        "/b.png": tagged(PNG + b"b", "image/png"),
    }


def test_every_kind_of_document_is_saved_with_what_it_needs(job, serve):
    other = serve({"/f.woff2": reply(b"wOF2\0\0", type="font/woff2")})
    documents = {
        "a.pdf": (b"%PDF-1.4 cut", "application/pdf"),
        "a.zip": (b"PK\3\4" + bytes(20_000), "application/zip"),
        "a.txt": (b"plain\r\n", "text/plain"),
        "empty.txt": (b"", "text/plain"),
        "bad.xml": (b"<?xml version='1.0'?><a><b></a>", "application/xml"),
        "bad.json": (b'{"a": ', "application/json"),
        "list.json": (b'["x", "y"]', "application/json"),
        "a.csv": (b"a,b\n1,2,3\n", "text/csv"),
        **{name: (f"<p>{n}".encode(), "text/html") for n, name in enumerate(["x.html", "X.html", "x", "x.html/y", "x?a=1"])},
    }  # fmt: skip
    head = f'<style>@font-face{{src:url({other.url}f.woff2)}}</style><script src="gone.js"></script>'
    site = serve({f"/{name}": reply(body, type=type) for name, (body, type) in documents.items()})
    site.routes["/"] = page("home", *documents, "gone", other.url, head=head)
    mirror(job, site, "--allow", other.address)
    start = home(job, site) / "index.html"
    assert followed(start) == [*(body for body, _ in documents.values()), f"{site.url}gone", other.url]
    assert followed(job.out / "mirror/index.html") == [start.read_bytes()]
    assert f"url(../127.0.0.1_{other.port}/f.woff2)" in start.read_text()
    assert (home(job, other) / "f.woff2").read_bytes() == b"wOF2\0\0"
    assert other.paths == ["/f.woff2"]
    assert job.report["problems"] == {"dead": 1, "unsaved": 1}
    assert (home(job, site) / "a.zip").stat().st_nlink == 2


def test_a_new_run_rewrites_only_what_changed(job, serve):
    site = serve(small_site())
    mirror(job, site)
    assert sorted(site.paths) == sorted([*site.routes, "/a"])
    assert (home(job, site) / "deep/t_php.css").read_text() == '@import "../s@v=3.css";p{background:url(../p.png)}'
    first, _, redirected = followed(home(job, site) / "index.html")
    assert first == redirected
    before, site.hits = times(job), []
    site.routes["/p.png"] = tagged(PNG + b"new", "image/png")
    del site.routes["/b.html"]
    (job.out / "mirror/mine.txt").write_text("the user's")
    mirror(job, site)
    assert all("if-none-match" in hit.headers for hit in site.hits if hit.path not in ("/robots.txt", "/old"))
    after = times(job)
    assert {name for name in before if before[name] != after.get(name)} == {"index.html", "p.png", "b.html", "b.png"}
    assert before.keys() ^ after.keys() == {"b.html", "b.png", "mine.txt"}
    assert (home(job, site) / "p.png").read_bytes() == PNG + b"new"
    assert followed(home(job, site) / "index.html")[1] == f"{site.url}b.html"
    assert len(list((job.out / ".originals").iterdir())) == 5


def test_what_is_deleted_or_edited_comes_back_and_an_outage_empties_nothing(job, serve):
    job.hurried()
    site = serve(small_site())
    mirror(job, site, "--dry-run")
    assert not job.out.exists()
    mirror(job, site)
    whole = contents(job)
    for name in ("p.png", "a.html"):
        (home(job, site) / name).write_text("edited")
    mirror(job, site)
    assert contents(job) == whole
    shutil.rmtree(job.out / ".originals")
    shutil.rmtree(job.out / "mirror")
    assert "run the rule again" in job.command("export", job.out, code=1)
    mirror(job, site)
    assert contents(job) == whole
    for answer in (reply(status=503), reply(status=404), page("back soon")):
        site.routes = {"*": answer}
        mirror(job, site, code=1)
        assert contents(job) == whole
    site.close()
    shutil.rmtree(job.out / "mirror")
    job.command("export", job.out)
    assert contents(job) == whole


def test_a_kill_resumes_to_the_same_copy(job, serve):
    site, release = serve(small_site()), threading.Event()
    image = site.routes["/b.png"]
    site.routes["/b.png"] = lambda hit: release.wait(30) and image(hit)
    with job.start("run", "mirror", f"site={site.url}", "--out", job.out) as process:
        wait_until(lambda: "/b.png" in site.paths)
        process.kill()
    release.set()
    assert "resumed" in mirror(job, site)
    resumed, job.out = contents(job), job.folder / "unbroken"
    mirror(job, site)
    assert resumed == contents(job)


def test_the_archive_is_whole_after_a_new_run(job, serve):
    def archived():
        with (job.out / "mirror.warc.gz").open("rb") as file:
            return {
                record.rec_headers["WARC-Target-URI"].removeprefix(site.url): (record.http_headers, record.content_stream().read())
                for record in ArchiveIterator(file, check_digests="raise")
                if record.rec_type == "response"
            }  # fmt: skip

    site = serve(small_site())
    assert "write warc=true or warc=false" in mirror(job, site, "warc=maybe", code=2)
    mirror(job, site, "warc=true")
    site.routes["/b.html"] = tagged(page("new", "/") + '<img src="b.png">')
    mirror(job, site, "warc=true")
    records = archived()
    assert {f"/{path}" for path in records} == site.routes.keys()
    assert records["b.html"][1].decode() == page("new", "/") + '<img src="b.png">'
    assert (records["p.png"][0]["Content-Type"], records["p.png"][1]) == ("image/png", PNG)
    assert records["old"][0]["Location"] == f"{site.url}a"
    assert records[""][0]["Set-Cookie"] is None
    assert job.files_holding("crumb") == []


def test_secrets_and_stopped_files_are_in_no_copy(job, serve):
    rule = """<rule version="1" name="m"><param name="site"/><param name="key" type="secret"/>
        <header name="X-Key" value="{{ key }}"/><stop text="ads"/><start url="{{ site }}" page="p"/>
        <page name="p"><mirror/></page></rule>"""
    secret, private = "k3y-0f-the-s1te", serve({})
    head = f'<script src="a.js"></script><script src="ads.js"></script><script src="{private.url}b.js"></script>'
    site = serve({"/": page(secret, head=head), "/a.js": reply(f"key = '{secret}'" * 999, type="text/javascript")})
    job.run(rule, site, f"key={secret}")
    assert (site.paths, private.hits) == (["/", "/a.js"], [])
    assert (home(job, site) / "a.js").read_text().startswith("key = '")
    assert job.files_holding(secret) == []


def test_nothing_is_written_through_a_link(job, serve):
    site, elsewhere = serve(small_site()), job.folder / "elsewhere"
    elsewhere.mkdir()
    (job.out / "mirror").mkdir(parents=True)
    home(job, site).symlink_to(elsewhere)
    assert "remove that link" in mirror(job, site, code=1)
    assert list(elsewhere.iterdir()) == []


def test_a_folder_is_mirrored_without_what_lies_outside_it(job):
    rule = """<rule version="1" name="m"><param name="site" type="folder"/><start folder="site" page="p"/>
        <page name="p"><mirror/><links/></page><publish record="broken" file="r.jsonl"/></rule>"""
    folder = job.folder / "pages"
    folder.mkdir()
    (job.folder / "private.txt").write_text("not for the copy")
    (folder / "a.html").write_text(page("a", "b.png", "gone.html") + '<img src="b.png"><img src="../private.txt">')
    (folder / "b.png").write_bytes(PNG)
    job.run(rule, folder)
    (copy,) = (job.out / "mirror").rglob("a.html")
    assert followed(copy)[0] == PNG
    assert job.files_holding("not for the copy") == []
    assert [record["url"] for record in job.records()] == [(folder / "gone.html").as_uri()]


def test_an_archive_is_not_rewritten_for_documents_that_were_only_sent_again(job, serve):
    site = serve({"/": lambda hit: reply(page("home"), X_Request=hit.number)})
    mirror(job, site, "warc=true")
    written = (job.out / "mirror.warc.gz").stat().st_mtime_ns
    mirror(job, site, "warc=true")
    assert (job.out / "mirror.warc.gz").stat().st_mtime_ns == written
