import gzip
import json
from contextlib import ExitStack
from hashlib import md5

import pytest

from tests.support.ftp import ftp_server
from tests.support.rules import rule, write
from tests.support.samples import locked_pdf, mp3, pdf, png, scanned_pdf
from tests.support.site import page, reply

FIELDS = "".join(
    f'<field name="{name}" auto="{name}"/>' for name in ("title", "text", "pages", "artist", "duration", "size", "md5")
)
READ = f'<record name="r" key="name"><field name="name" from="page.url" regex="[^/]+$"/>{FIELDS}</record>'
FILES = {
    "a.pdf": pdf("Green tea", title="Teas"),
    "b.html": pdf("Named wrongly"),
    "c.pdf": locked_pdf(),
    "d.pdf": scanned_pdf(2),
    "e.pdf": pdf()[:200],
    "f.pdf": b"",
    "g.mp3": mp3(title="绿茶".encode("gbk"), artist="Björk", seconds=3),
    "h.bin": mp3(title="Unnamed"),
    "i.png": png(),
}


@pytest.mark.parametrize("way", ["http", "ftp", "folder"])
def test_each_file_gives_its_values_or_a_reason(job, serve, way):
    folder = write(job.folder / "in", FILES)
    listed = f'<page name="p"><follow page="f"/></page><page name="f">{READ}</page>'
    with ExitStack() as stack:
        if way == "folder":
            body, site = (
                f'<param name="site" type="folder"/><start folder="site" page="f"/><page name="f">{READ}</page>',
                folder,
            )
        else:
            body = f'<param name="site"/><start url="{{{{ site }}}}" page="p"/>{listed}'
            routes = {f"/{name}": reply(data, type="application/octet-stream") for name, data in FILES.items()}
            site = (
                stack.enter_context(ftp_server(folder)) if way == "ftp" else serve(routes | {"/": page(None, *FILES)})
            )
        job.run(f'<rule version="1" name="t" encoding="gbk">{body}<publish record="r" file="r.jsonl"/></rule>', site)
    found = {record.pop("name"): record for record in job.records()}
    assert {name: (one.pop("size"), one.pop("md5")) for name, one in found.items()} == {
        name: (len(data), md5(data).hexdigest()) for name, data in FILES.items()
    }
    assert {
        name: {key: value for key, value in one.items() if value} for name, one in found.items() if any(one.values())
    } == {
        "a.pdf": {"title": "Teas", "text": "Green tea", "pages": 1},
        "b.html": {"text": "Named wrongly", "pages": 1},
        "d.pdf": {"pages": 2},
        "g.mp3": {"title": "绿茶", "artist": "Björk", "duration": 3},
        "h.bin": {"title": "Unnamed", "duration": 1},
    }
    reasons = {
        one["url"][-5:]: one["reason"]
        for one in map(json.loads, (job.out / "problems.jsonl").read_bytes().splitlines())
    }
    words = {"c.pdf": "locked", "d.pdf": "scanned", "e.pdf": "corrupt", "f.pdf": "corrupt"}
    assert {name: words.get(name, "?") in reason for name, reason in reasons.items()} == dict.fromkeys(words, True)


def test_a_pdfs_links_are_followed_and_only_what_a_filter_reads_is_taken(job, serve):
    site = serve(
        {"/a": "<article><p>A page of words about tea.</p></article>", "/song": reply(mp3(), type="audio/mpeg")}
    )
    packed = gzip.compress(pdf("x <b> y", links=[f"{site.url}a", f"{site.url}song", "file:///etc/passwd"]))
    site.routes["/"] = reply(packed, type="application/pdf", Content_Encoding="gzip")
    job.run(rule('<follow page="p"/><record name="r"><field name="text" auto="text" as="html"/></record>'), site)
    assert job.texts() == ["<p>x &lt;b&gt; y</p>", "<p>A page of words about tea.</p>"]
    assert list(job.report["skipped"].values()) == [1]


def test_try_reads_a_pdf(job, serve):
    write(job.folder, {"site.xml": rule(READ), "a.pdf": FILES["a.pdf"]})
    for place in ("a.pdf", serve({"/a": reply(FILES["a.pdf"])}).url + "a"):
        assert '"Green tea"' in job.command("try", "site.xml", place)


def test_a_file_that_turns_corrupt_keeps_its_record(job, serve):
    site = serve({"/a": reply(FILES["a.pdf"])})
    job.run(rule(READ), f"{site.url}a")
    site.routes["/a"] = reply(FILES["a.pdf"][:200])
    assert "1 suspect" in job.run(rule(READ), f"{site.url}a", code=1)
    assert job.texts() == ["Green tea"]
