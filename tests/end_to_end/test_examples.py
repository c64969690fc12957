"""The rules in rules/, each against a small site of its kind."""

import json
from datetime import datetime
from hashlib import md5
from pathlib import Path
from urllib.parse import parse_qs

import openpyxl
import pytest

from tests.support.databases import PASSWORD
from tests.support.ftp import ftp_server
from tests.support.rules import write
from tests.support.samples import mp3, pdf, png
from tests.support.site import redirect, reply

WORDS = "The spring harvest began a week early this year, and the growers expect a fine crop of leaves. " * 4


def article(title, text):
    return f"""<html lang="en"><title>{title} | Tea News</title><nav><a href="/">Home</a> <a href="/news/">News</a></nav>
        <article><h1>{title}</h1><p class="byline">By <a rel="author">Tea Desk</a> <time datetime="2026-03-04T08:00:00">4 March</time></p>
        <p>{text} {WORDS}</p><p><img src="/wait.gif" data-src="/leaf.png"></p><p>{WORDS}</p></article><footer>All rights reserved</footer>"""


def test_news_into_a_live_cms(job, serve, database):
    serial = {"sqlite": "INTEGER", "postgresql": "SERIAL", "mariadb": "INTEGER AUTO_INCREMENT"}[database.name]
    database.sql(
        "CREATE TABLE categories (id INTEGER, name VARCHAR(20))",
        "INSERT INTO categories VALUES (3, 'Other'), (7, 'News')",
        f"""CREATE TABLE posts (id {serial} PRIMARY KEY, source_url VARCHAR(200), title VARCHAR(80) NOT NULL, author VARCHAR(40), content TEXT,
            published_at TIMESTAMP NULL, category_id INTEGER, status VARCHAR(9), views INTEGER NOT NULL DEFAULT 0)""",
        "INSERT INTO posts (title, status) VALUES ('By hand', 'live')",
    )
    sitemap = (
        "<urlset>" + "".join(f"<url><loc>/{path}</loc></url>" for path in ("about", "news/1", "news/2")) + "</urlset>"
    )
    site = serve(
        {
            "/sitemap.xml": sitemap,
            "/news/1": article("One", "First."),
            "/news/2": article("Two", "Second."),
            "/leaf.png": reply(png(), type="image/png"),
        }
    )
    write(job.folder, {"cms.env": f"cms={database.url}"})
    command = ("run", "news-to-cms", f"site={site.url}", "uploads=uploads", "--params", "cms.env", "--out", job.out)
    job.command(*command, "--dry-run")
    assert (database.sql("SELECT count(*) FROM posts"), (job.folder / "uploads").exists(), job.out.exists()) == (
        [(1,)],
        False,
        False,
    )

    job.command(*command)
    image = f"{md5(png()).hexdigest()}.png"
    ((author, content, published, category),) = database.sql(
        "SELECT author, content, published_at, category_id FROM posts WHERE title = 'One'"
    )
    assert (author, str(published)[:10], category) == ("Tea Desk", "2026-03-04", 7)
    assert ("First." in content, f'src="/uploads/{image}"' in content, "rights" in content) == (True, True, False)
    assert (job.folder / "uploads" / image).read_bytes() == png()

    database.sql("UPDATE posts SET views = 41, status = 'live', category_id = 3")
    before = database.sql("SELECT * FROM posts ORDER BY title")
    site.routes["/news/2"] = article("Two", "Corrected.")
    job.command(*command)
    after = database.sql("SELECT * FROM posts ORDER BY title")
    assert after == [
        *before[:2],
        tuple(one.replace("Second.", "Corrected.") if isinstance(one, str) else one for one in before[2]),
    ]
    assert after != before
    assert job.files_holding(PASSWORD) == []


def test_a_forum_behind_a_login(job, serve):
    def post(number, text):
        return f'<div class="post" data-id="{number}"><b class="author">u{number}</b><div class="message">{text}<p class="signature">bye</p></div></div>'

    pages = {
        "/board": '<a class="logout"></a><a class="thread" href="/thread/5?sid=1">x</a>',
        "/thread/5?sid=1": f'<h1>Oolong</h1>{post(1, "<b>Hot</b> water")}<a rel="next" href="/thread/5/2">2</a>',
        "/thread/5/2": "<h1>Oolong</h1>" + post(2, '=1+1 <a class="attachment" href="/get/9">notes</a>'),
        "/get/9": reply(pdf(), type="application/octet-stream"),
    }

    def answer(hit):
        if hit.path == "/login":
            is_right = parse_qs(hit.body.decode()) == {"username": ["me"], "password": ["s3cret-word"]}
            form = (
                '<form id="login" method="post"><input name="username"><input type="password" name="password"></form>'
            )
            return redirect("/board", Set_Cookie="session=1") if is_right else form
        return pages[hit.path] if "session=1" in hit.headers.get("cookie", "") else redirect("/login")

    job.command("run", "forum", f"site={serve({'*': answer}).url}", "user=me", "password=s3cret-word", "--out", job.out)
    rows = list(openpyxl.load_workbook(job.out / "posts.xlsx").active.values)
    assert [row[:3] for row in rows] == [("thread", "number", "author"), ("Oolong", 1, "u1"), ("Oolong", 2, "u2")]
    text = (job.out / "threads/5.md").read_text(encoding="utf-8")
    assert (text.startswith("# Oolong\n"), "## u1\n\n**Hot** water\n" in text, "bye" in text) == (True, True, False)
    assert [path.read_bytes() for path in (job.out / "files").iterdir()] == [pdf()]


def test_a_json_api_into_a_table_and_a_receiver(job, serve):
    def order(number, total):
        return {
            "id": number,
            "customer": {"name": "茶馆"},
            "total": total,
            "created": 1772611200,
            "items": [{"sku": "007", "quantity": 2}],
        }

    api = serve(
        {
            "/orders": {"data": [order(1, "9.50")], "next_cursor": "b"},
            "/orders?cursor=b": {"data": [order(2, 3)], "next_cursor": None},
        }
    )
    receiver = serve({"/in": {}})
    command = (
        "run",
        "json-api",
        f"api={api.url}",
        f"receiver={receiver.url}in",
        "api_token=token-for-api",
        "receiver_token=token-for-receiver",
    )
    job.command(*command, "--out", job.out)
    assert job.sql("SELECT id, total, sku FROM orders JOIN orders_lines USING (id) ORDER BY id") == [
        (1, 9.5, "007"),
        (2, 3, "007"),
    ]
    assert {hit.headers["authorization"] for hit in receiver.hits} == {"Bearer token-for-receiver"}
    receiver.hits.clear()
    api.routes["/orders?cursor=b"] = {"data": [order(2, 4)]}
    job.command(*command, "--out", job.out)
    assert [
        (one["key"]["id"], one["fields"]["total"]) for hit in receiver.hits for one in json.loads(hit.body)["records"]
    ] == [(2, 4)]


def test_an_ftp_music_library(job):
    songs = {
        "专辑 1/01 茶.MP3": mp3(title="绿茶".encode("gbk"), seconds=2),
        "b/é.mp3": mp3(title="Été", album="B"),
        "b/cover.png": png(),
    }
    folder = write(job.folder / "music", songs)
    with ftp_server(folder, "me", "s3cret-word") as server:
        command = ("run", "ftp-music", f"site={server.url}", "user=me", "password=s3cret-word", "--out", job.out)
        job.command(*command)
        assert job.sql("SELECT title, album, seconds FROM songs ORDER BY title") == [("Été", "B", 1), ("绿茶", None, 2)]
        (folder / "b/é.mp3").unlink()
        job.command(*command)
        assert server.sent("RETR").count("/专辑 1/01 茶.MP3") == 1
    assert job.sql("SELECT title FROM songs") == [("绿茶",)]


@pytest.mark.parametrize(("source", "target"), [("mariadb", "postgresql"), ("sqlite", "mariadb")])
def test_a_database_migration(job, new_database, source, target):
    old, new = new_database(source), new_database(target)
    gbk = " CHARACTER SET gbk" * (source == "mariadb")
    old.sql(
        f"CREATE TABLE archives (id INTEGER, title VARCHAR(60), body TEXT, pubdate INTEGER, keywords VARCHAR(60), section_id INTEGER){gbk}",
        "CREATE TABLE sections (id INTEGER, name VARCHAR(9))",
        "INSERT INTO archives VALUES (1, '绿茶', '<p><font color=red>好</font><script>x</script></p>', 1772611200, '茶，春, tea', 9), (2, '', '', 0, NULL, NULL)",
    )
    job.command("run", "db-migration", f"old={old.url}", f"new={new.url}", "--out", job.out)
    ((*row, published),) = new.sql("SELECT id, title, section, body, published FROM articles")
    assert (row, isinstance(published, datetime)) == ([1, "绿茶", "General", "<p>好</p>"], True)
    assert sorted(new.sql("SELECT tag FROM articles_tags")) == [("tea",), ("春",), ("茶",)]
    assert job.report["records"]["rejected"] == 1
    assert "has no value" in job.command("export", job.out, code=2)
    new.sql("DROP TABLE articles_tags", "DROP TABLE articles")
    job.command("export", job.out, f"new={new.url}")
    assert new.sql("SELECT count(*) FROM articles") == [(1,)]


def test_prices_of_products_in_several_shops(job, serve):
    def product(name, price):
        return f'<title>{name}</title><h1>{name}</h1><p class="price">{price}</p><button>Add to cart</button>'

    one = serve({"/a,1": product("Assam", "<del>£9.00</del> £7.50"), "/b": product("Keemun", "£4")})
    other = serve({"/old": redirect("/c"), "/c": product("龙井", "¥128")})
    urls = f"urls={one.url.rstrip('/')}/a,1 {other.url.rstrip('/')}/old\n{one.url.rstrip('/')}/b"
    job.command("run", Path(__file__).parents[2] / "rules/prices.xml", urls, "--out", job.out)
    rows = [line.split(",")[-7:-3] for line in (job.out / "prices.csv").read_text("utf-8-sig").splitlines()]
    assert rows[1:] == [
        ["Assam", "7.50", "GBP", "true"],
        ["龙井", "128", "CNY", "true"],
        ["Keemun", "4", "GBP", "true"],
    ]
