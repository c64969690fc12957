"""A secret that a site repeats reaches no record and no stored file."""

import gzip
import json

import pytest

from tests.support.ftp import ftp_server
from tests.support.rules import rule, write
from tests.support.samples import mp3, pdf, png
from tests.support.site import page, reply
from webant.job.policy.secrets import STAND_IN

TOKEN = "sk9Live4Token7Abc123"
KEY = '<param name="key" type="secret"/><header name="X-Key" value="{{ key }}"/>'
DOWNLOADS = '<record name="r" css="a"><field name="text" attr="href" type="file"/></record>'


def masked(text):
    return STAND_IN.sub("KEY", text)


def run(job, source, site, secret=TOKEN):
    job.run(source, site, f"key={secret}")
    for path in filter(lambda path: path.is_file(), job.out.rglob("*")):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert not any(secret.encode(one) in data for one in ("utf-8", "utf-16-le", "gbk")), path


def unsaved(job):
    problems = map(json.loads, (job.out / "problems.jsonl").read_bytes().splitlines())
    return [one["url"].rpartition("/")[2] for one in problems if "holds a secret" in json.dumps(one)]


@pytest.mark.parametrize(("secret", "encoding"), [(TOKEN, "utf-16"), ("口令是这一句很长的话", "gbk")])
def test_a_page_in_another_encoding(job, serve, secret, encoding):
    site = serve({"/": reply(page(f"茶 {secret} 茶").encode(encoding), type=f"text/html; charset={encoding}")})
    run(job, rule(more=KEY), site, secret)
    assert list(map(masked, job.texts())) == ["茶 KEY 茶"]


def test_a_packed_list_leads_on_with_its_key(job, serve):
    site = serve({f"/a?key={TOKEN}": page("a")})
    site.routes["/"] = reply(gzip.compress(f"{site.url}a?key={TOKEN}\n".encode()), type="application/gzip")
    run(job, rule(more=KEY, start='<start list="{{ site }}" page="p"/>'), site)
    assert job.texts() == ["a"]


def test_text_downloads_are_sealed_and_binary_ones_reported(job, serve):
    files = {"/a.csv": f"茶,{TOKEN}\n".encode("utf-16"), "/b.png": png() + TOKEN.encode(), "/c.png": png()}
    site = serve({"/": page(None, *files)} | {path: reply(data, type="x/y") for path, data in files.items()})
    run(job, rule(DOWNLOADS, KEY), site)
    text, binary, clean = job.texts()
    assert (masked((job.out / text).read_text("utf-16")), binary) == ("茶,KEY\n", None)
    assert ((job.out / clean).read_bytes(), unsaved(job)) == (png(), ["b.png"])
    site.routes["/c.png"] = site.routes["/b.png"]
    run(job, rule(DOWNLOADS, KEY), site)
    assert sorted(unsaved(job)) == ["b.png", "c.png"]


def test_the_mirror_and_its_warc(job, serve):
    site = serve(
        {
            "/": page(TOKEN, "/a.pdf", "/a.m3u8") + '<img src="/b.png">',
            "/a.pdf": reply(pdf(TOKEN), type="application/pdf"),
            "/a.m3u8": reply(f"#EXTM3U\n/1.ts?key={TOKEN}\n", type="audio/x-mpegurl"),
            "/b.png": reply(png() + TOKEN.encode("utf-16-le"), type="image/png"),
        }
    )
    filters = '<follow page="p"/><mirror warc="true"/><record name="r"><field name="text" auto="text"/></record>'
    run(job, rule(filters, KEY), site)
    assert sorted(unsaved(job)) == ["a.pdf", "b.png"]
    assert "KEY" in [masked(text or "") for text in job.texts()]
    assert [masked(path.read_text()) for path in job.out.glob("mirror/**/a.m3u8*")] == ["#EXTM3U\n/1.ts?key=KEY\n"]


def test_what_is_read_from_a_pdf_or_an_mp3(job, serve):
    site = serve(
        {
            "/": page(None, "/a.pdf", "/a.mp3"),
            "/a.pdf": reply(pdf(f"Use {TOKEN}", title=TOKEN, links=[f"/b?key={TOKEN}"]), type="application/pdf"),
            "/a.mp3": reply(mp3(title=f"茶 {TOKEN}"), type="audio/mpeg"),
        }
    )
    fields = '<field name="title" auto="title" required="true"/><field name="text" auto="text"/>'
    run(job, rule(f'<follow page="p"/><record name="r">{fields}</record>', KEY), site)
    assert json.loads(masked(json.dumps(job.records()))) == [
        {"title": "KEY", "text": "Use KEY"},
        {"title": "茶 KEY", "text": None},
    ]
    assert f"/b?key={TOKEN}" in site.paths


def test_a_file_from_ftp(job, tmp_path):
    files = write(tmp_path / "files", {"keys.txt": f"key = {TOKEN}\n"})
    with ftp_server(files) as server:
        run(job, rule(DOWNLOADS.replace('css="a"', 'css="a.file"'), KEY), server)
    assert [masked((job.out / name).read_text()) for name in job.texts()] == ["key = KEY\n"]
