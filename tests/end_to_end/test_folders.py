import json
from hashlib import md5

import pytest

from tests.support.rules import PUBLISH, write
from tests.support.site import page, redirect

WALK = '<follow page="p"/><record name="r" css=".x"><field name="text"/></record>'
ROW = '<record name="r"><field name="name"/><field name="price" type="decimal"/></record>'


def run(job, filters, start='folder="in"', page="", more="", options=(), code=0, publish=PUBLISH):
    (job.folder / "site.xml").write_text(
        f'<rule version="1" name="t"><param name="in" type="folder"/><start {start} page="p"/>'
        f'<page name="p" {page}>{filters}</page>{more}{publish}</rule>',
        encoding="utf-8",
    )
    return job.command("run", "site.xml", "in=in", "--out", job.out, *options, code=code)


def test_the_files_of_a_folder_in_order_and_only_what_changed(job):
    names = ["a/茶 #1%.HTML", "b.html", "c/d/e.html"]
    folder = write(
        job.folder / "in",
        {name: page(n) for n, name in enumerate(names)} | {".x/a.html": page("x"), "f.htm": page("f")},
    )
    run(job, WALK, 'folder="in" glob="*.html"')
    assert job.texts() == ["0", "1", "2"]
    (folder / "b.html").write_text(page("new"))
    run(job, WALK, 'folder="in" glob="*.html"')
    assert (job.texts(), job.report["replayed"]) == (["0", "new", "2"], 4)
    assert "fetched" in job.command("why", job.out, folder / "b.html")
    assert not (job.out / ".spool").exists()


def test_no_link_leaves_the_folder(job, serve):
    secret = (
        write(job.folder, {"secret.html": page("secret"), "in2/a.html": page("secret"), "in/.env": page("secret")})
        / "secret.html"
    )
    web = serve(
        {"/": page("web", (job.folder / "in/unlisted.htm").as_uri(), "/hop"), "/hop": redirect(secret.as_uri())}
    )
    ways = [
        "../secret.html",
        "%2e%2e/secret.html",
        "..%2Fsecret.html",
        secret.as_uri(),
        str(secret),
        "../in2/a.html",
        "link.html",
        "up/secret.html",
        ".env",
        "a%00.html",
    ]
    images = "".join(f'<img src="{way}">' for way in ways)
    write(
        job.folder / "in",
        {
            "a.html": page("a", *ways, "linked.htm", web.url) + images,
            "linked.htm": page("linked"),
            "unlisted.htm": page("unlisted"),
        },
    )
    (job.folder / "in/link.html").symlink_to(secret)
    (job.folder / "in/up").symlink_to(job.folder)
    filters = WALK.replace(
        "<field",
        '<field name="files" xpath="//img" type="file" all="true"/><open url="../secret.html"><field name="more" css=".x"/></open><field',
    )
    run(
        job,
        filters,
        'folder="in" glob="*.html"',
        more=f'<boundary prefix="{web.url}"/>',
        options=["--allow", web.address],
    )
    assert job.texts() == ["a", "linked", "web"]
    assert not any(record["more"] or any(record["files"]) for record in job.records())
    assert not (job.out / "files").exists()


def test_a_folder_that_is_not_there_is_a_mistake(job):
    assert "is not a folder" in run(job, WALK, code=2)


def test_the_job_does_not_read_its_own_output(job):
    write(job.folder / "in", {"a.csv": "name,price\ntea,1\n"})
    job.out = job.folder / "in" / "job"
    for _ in range(2):
        run(job, ROW, publish='<publish record="r" file="r.csv"/>')
    assert job.report["records"]["unchanged"] == 1
    more, publish = '<param name="out" type="folder"/>', '<publish record="r" file="r.csv" folder="out"/>'
    assert "a loop" in run(job, ROW, more=more, publish=publish, options=["out=in/sub"], code=2)


@pytest.mark.parametrize(
    "saved",
    [
        "name,price\n绿茶,1.5\n红茶,2\n".encode(),
        '\ufeffPrice list;\r\n;\r\nName;Price\r\n绿茶;"1,5"\r\n\r\n红茶;2\r\n;\r\n'.encode(),
        "name\tprice\r\n绿茶\t1.5\r\n红茶\t2\r\n".encode("utf-16"),
        "name,price\r\n绿茶,1.5\r\n红茶,2\r\n".encode("gbk"),
    ],
    ids=["clean", "spreadsheet", "utf-16", "gbk"],
)
@pytest.mark.parametrize("selector", ["", 'json="@"'])
def test_csv_as_people_save_it(job, saved, selector):
    write(job.folder / "in", {"a.csv": saved})
    run(job, ROW.replace('name="r"', f'name="r" {selector}'))
    assert job.records() == [{"name": "绿茶", "price": 1.5}, {"name": "红茶", "price": 2}]


def test_a_broken_row_is_rejected_and_the_rest_go_on(job):
    write(job.folder / "in", {"a.txt": "name,price\na,1\nb,2,3\nc,3\nd,4\n"})
    run(job, ROW.replace("</record>", '<field name="row" from="position"/></record>'), page='type="csv"')
    assert [(record["name"], record["row"]) for record in job.records()] == [("a", 1), ("c", 2), ("d", 3)]
    assert "line 3" in json.loads((job.out / "rejected.jsonl").read_text())["reason"]


def test_text_keeps_its_lines_and_its_signs(job):
    write(job.folder / "in", {"a.txt": "Title\r\n\r\n1 < 2 &amp; <b>\r\n"})
    run(
        job,
        '<record name="r"><field name="all"/><field name="first" regex="^[^\\n]+"/><field name="html" as="html"/></record>',
    )
    assert job.records() == [
        {"all": "Title\n\n1 < 2 &amp; <b>", "first": "Title", "html": "<p>Title</p><p>1 &lt; 2 &amp;amp; &lt;b&gt;</p>"}
    ]


def test_size_and_md5_of_anything(job):
    write(job.folder / "in", {"a.json": "{broken", "b.zip": b"PK\3\4", "c.html": "<p>"})
    run(job, '<record name="r"><field name="size" auto="size"/><field name="md5" auto="md5"/></record>')
    assert [record["size"] for record in job.records()] == [7, 4, 3]
    assert job.records()[2]["md5"] == md5(b"<p>").hexdigest()


def test_a_list_of_urls_in_the_folder(job, serve):
    site = serve({"/a": page("a"), "/b": page("b")})
    write(job.folder / "in", {"my urls.txt": f"{site.url}b\r\n\r\n{site.url}a\r\n".encode("utf-16")})
    run(job, WALK, 'folder="in" list="my urls.txt"', options=["--allow", site.address])
    assert job.texts() == ["b", "a"]
    assert "outside the folder" in run(job, WALK, 'folder="in" list="../site.xml"', code=1)


def test_a_missing_column_and_a_bad_cell_are_named(job):
    write(job.folder / "in", {"a.csv": "Names,价格(元)\na,1\nb,many\n"})
    printed = run(job, ROW.replace('name="price"', 'name="price" cell="价格(元)"'))
    assert [record["price"] for record in job.records()] == [1, None]
    assert 'there is no column "name"; did you mean "Names"?' in printed
    assert "(row 2)" in (job.out / "problems.jsonl").read_text(encoding="utf-8")


def test_one_unmounted_folder_among_several_removes_nothing(job):
    write(
        job.folder,
        {"in/a.html": page("a"), "in/lock/run.lock": "", "in/lock/b.html": page("b"), "other/c.html": page("c")},
    )
    more, publish = (
        '<param name="other" type="folder"/><start folder="other" page="p"/>',
        '<publish record="r" file="r.jsonl" missing="delete"/>',
    )
    run(job, WALK, more=more, publish=publish, options=["other=other"])
    (job.folder / "other/c.html").unlink()
    run(job, WALK, more=more, publish=publish, options=["other=other"], code=1)
    assert job.texts() == ["a", "b", "c"]
    assert '"a"' in job.command("try", "site.xml", (job.folder / "in/a.html").as_uri(), "in=in")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Москва привет", "cp1251"),
        ("東京タワー", "shift_jis"),
        ("서울특별시 강남구 테헤란로 맛있는 녹차", "euc_kr"),
        ("東京タワーの緑茶です", "euc_jp"),
    ],
)
def test_csv_in_another_encoding_asks_for_its_name(job, name, encoding):
    write(job.folder / "in", {"a.csv": f"name,price\n{name},1\n".encode(encoding)})
    assert "encoding" in run(job, ROW, code=1)
    run(job, ROW, page=f'encoding="{encoding.replace("euc_", "euc-")}"')
    assert job.records() == [{"name": name, "price": 1}]


def test_the_time_for_reading_grows_with_a_narrow_files_rows(job):
    job.project(
        "import webant.job.policy.read_limits as _reading\n_reading.READ_SECONDS = _reading.READ_SECONDS_PER_MB = 0\n"
    )
    write(job.folder / "in", {"a.csv": "name,price\n" + "".join(f"a,{number}\n" for number in range(10_000))})
    run(job, ROW)
    assert len(job.records()) == 10_000
