import html
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pytest

from tests.sharing.samples import committed, named, zipped
from tests.support.rules import rule, write
from tests.support.site import page
from webant.scheduling.isolation import TooSlow, apart

ODD = "\n<!-- </textarea> &amp; 中文 -->\r\n" + named(more="\t<!-- old -->\r\n")


@pytest.fixture(autouse=True)
def own_home(job, tmp_path):
    job.environment["XDG_DATA_HOME"] = str(tmp_path / "home")


def act(console, action, status=200, name="news", **values):
    headers = {"Accept": "application/json"}
    return console.request("POST", f"/rules/{name}/{action}", status, json=values, headers=headers)


def opened(console, name="news"):
    shown = console.get(f"/rules/{name}")
    text = re.search(r"<textarea[^>]*>\n(.*?)</textarea>", shown, re.DOTALL)[1]
    return {"text": html.unescape(text), "version": re.search(r'data-version="(\w+)"', shown)[1]}


def reviewed(console, status=200, file=None, **form):
    """The address of the review, and its text."""
    answer = console.request("POST", "/rules/.import", status, data=form, files=file and {"file": file})
    return answer.url.removeprefix(console.url), html.unescape(answer.text)


def test_rules_are_listed_made_copied_downloaded_and_deleted(console):
    folder = write(console.folder / "rules", {"news.xml": ODD.encode("utf-16"), "import.xml": "<rule>\n<b>&"})
    listed = console.get("/rules")
    assert all(text in listed for text in ("Notices.", "No faults", "/rules/import#L2", "/jobs/new?rule=books"))
    assert console.request("GET", "/rules/news/xml").content == ODD.encode("utf-16")
    assert "cannot be packed" in console.get("/rules/import/pack", 400)
    assert "did you mean" in console.get("/rules/new", 404)

    assert "No faults" in console.post("/rules/.new", name="新闻")
    assert "is taken" in console.post("/rules/.new", 400, name="Books")
    assert 'value="../a"' in console.post("/rules/.new", 400, name="../a")
    assert "not yours" in act(console, "save", 400, "books", **opened(console, "books")).text
    assert "not yours" in console.post("/rules/books/delete", 400)
    console.post("/rules/books/copy", called="mine")
    assert 'name="mine"' in (folder / "mine.xml").read_text()
    assert "2 of 2 saved pages" in act(console, "test", name="mine", **opened(console, "mine")).text
    changed = opened(console, "mine")["text"].replace('css="h1"', 'css="h2"')
    assert "Differs" in act(console, "test", name="mine", text=changed).text
    assert len(zipfile.ZipFile(io.BytesIO(console.request("GET", "/rules/mine/pack").content)).namelist()) == 5

    console.post("/rules/mine/delete")
    assert sorted(one.name for one in folder.glob("[!.]*")) == ["import.xml", "news.xml", "新闻.xml"]
    assert sorted(one.name for one in console.folder.glob(".webant/deleted/*/*")) == ["mine.pages", "mine.xml"]


def test_saving_keeps_a_link_its_permissions_and_both_versions(console):
    real = write(console.folder, {"elsewhere/a.xml": ODD, "rules/.keep": ""}) / "elsewhere/a.xml"
    real.chmod(0o640)
    (link := console.folder / "rules/news.xml").symlink_to(real)
    first = opened(console)
    faulty = first | {"text": first["text"].replace("<!-- old -->", "<oops/>")}
    assert 'data-line="6"' in act(console, "check", **faulty).text
    act(console, "save", **faulty)
    on_disk = ODD.replace("<!-- old -->", "<oops/>").encode()
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, on_disk, 0o640)

    stale = first | {"text": first["text"].replace("old", "mine")}
    assert "&lt;oops/&gt;" in act(console, "save", **stale).json()["conflict"]
    assert "<oops/>" in act(console, "save", **stale, keep="theirs").json()["text"]
    assert real.read_bytes() == on_disk
    act(console, "save", **stale, keep="mine")
    mine = ODD.replace("old", "mine").encode()
    assert [one.read_bytes() for one in sorted(link.parent.glob("news*"))] == [mine, mine, on_disk]

    assert "1 MB" in act(console, "save", 400, **opened(console) | {"text": "中" * 400_000}).text
    real.write_text(long := "<!-- -->\n" * 120_000)
    assert "over 1 MB" in act(console, "save", 400, **stale, keep="mine").text
    assert console.get("/rules/news/xml") == long
    link.unlink()
    act(console, "save", **stale)
    assert link.read_text() == stale["text"]


def test_what_was_shown_is_installed_where_it_runs_and_is_updated(console, serve, tmp_path):
    repository, file = tmp_path / "theirs", console.folder / "rules/news.xml"
    committed(repository, {"news.xml": named(), "broken.xml": '<rule name="broken"/>'})
    address, shown = reviewed(console, address=str(repository))
    assert all(text in shown for text in ("Example", "CC0-1.0", "r.jsonl", "cannot be installed"))
    assert not file.exists()
    newer = named(publish='<publish record="r" url="https://other.example/in"/>')
    committed(repository, {"news.xml": newer})
    console.post(f"{address}/install", number=0)
    assert file.read_text() == named()
    assert "Installed" in console.get("/rules")
    console.job.command("run", "news", f"site={serve({'/': page('one')}).url}")
    assert json.loads((console.folder / "out/news/r.jsonl").read_text()) == {"text": "one"}

    file.write_text(named(more="<!-- mine -->"))
    address, shown = reviewed(console, update="news")
    assert re.search(r"\+ .*other\.example", shown)
    assert "would be lost" in shown
    assert "Tick the box" in console.post(f"{address}/install", 400, number=0)
    console.post(f"{address}/install", number=0, overwrite="on")
    assert file.read_text() == newer
    assert "is up to date" in reviewed(console, update="news")[1]


def test_files_packs_and_sitemaps_are_imported(console):
    folder = console.folder / "rules"
    address, _ = reviewed(console, file=("a.xml", ODD.encode("utf-16")))
    console.post(f"{address}/install", number=0)
    assert (folder / "news.xml").read_bytes() == ODD.encode("utf-16")

    pack = zipped(("news.xml", named()), ("news.pages/a.expected.json", "{"))
    address, shown = reviewed(console, file=("news.zip", pack))
    assert "is taken" in shown
    assert "as an update" in shown
    again = console.request("POST", f"{address}/again", data={"only": "news.xml", "name": "other"})
    assert "fails on its own saved pages" in again.text
    install = again.url.removeprefix(console.url) + "/install"
    console.post(install, 400, number=0)
    console.post(install, number=0, ignore_tests="on")
    assert (folder / "other.pages/a.expected.json").exists()

    selectors = [
        {"id": name, "type": kind, "selector": "h1", "parentSelectors": ["_root"]}
        for name, kind in (("title", "SelectorText"), ("<i>odd", "SelectorUnknown"))
    ]
    sitemap = json.dumps({"_id": "shop", "startUrl": ["https://shop.example/"], "selectors": selectors})
    address, shown = reviewed(console, text=sitemap)
    assert "differs from the sitemap" in shown
    assert "<i>odd" not in console.get(address)
    assert "shop is installed" in console.post(f"{address}/install", number=0)

    assert "no JSON object" in reviewed(console, 400, text="my words")[1]
    assert "give its https URL" in reviewed(console, 400, address=f"{console.origin}/a.xml")[1]
    assert "start again" in console.post("/rules/.import/gone/install", 409, number=0)


def test_a_rule_is_fetched_by_https(job, serve, certificate, request):
    job.environment["SSL_CERT_FILE"] = str(certificate.path)
    site, console = serve({"*": named()}, tls=certificate.context), request.getfixturevalue("console")
    address, shown = reviewed(console, address=f"{site.url}/news.xml?token=hush")
    console.post(f"{address}/install", number=0)
    assert (job.folder / "rules/news.xml").read_text() == named()
    assert "hush" not in shown + (job.folder / "rules/news.installed").read_text()


def test_a_page_is_tried_kept_and_repaired(console, serve):
    def listing(kind):
        return "".join(f'<li class="x"><b class="{kind}">&lt;i&gt;Tea {n}</b><p>Note {n}</p></li>' for n in range(4))

    site = serve({"/": listing("name")})
    source = rule(
        '<record name="r" css=".x"><field name="text" css=".name"/><field name="note" css="p"/></record>',
        '<param name="key" type="secret"/>',
        '<start url="{{ site }}" page="p"><header name="X-Key" value="{{ key }}"/></start>',
    )
    file = write(console.folder / "rules", {"news.xml": source}) / "news.xml"
    asked = {"text": source, "url": site.url, "params": {"site": site.url, "key": "it's \\n #1"}}
    unsaved = asked | {"text": source.replace('"note"', '"remark"')}
    shown = act(console, "try", **unsaved).text
    assert "&lt;i&gt;Tea 3" in shown
    assert "<th>remark" in shown
    assert "Save the rule first" in act(console, "try", 400, **unsaved, keep=True).text
    assert act(console, "try", 400, **asked | {"text": "<rule>"}).json()["error"].startswith("news.xml:1:")
    assert "now one of the saved pages" in act(console, "try", **asked, keep=True).text

    site.routes["/"] = listing("title")
    apply = re.search(r"/rules/news/repair/\w+", act(console, "repair", **asked).text)[0]
    assert file.read_text() == source
    site.routes.clear()
    console.post(apply)
    assert ".title" in file.read_text()
    assert "1 of 1 saved pages" in act(console, "test", **opened(console)).text
    assert "has changed since" in console.post(apply, 409)
    assert not list(console.folder.glob(".webant/draft*"))


def test_endless_work_is_ended():
    with pytest.raises(TooSlow):
        apart(partial(re.sub, "(a+)+b", "", "a" * 80), 0.3)
    assert apart(partial(re.sub, "(a+)+b", "", "aabc"), 5) == "c"


def test_a_hand_written_rule_is_edited_in_a_browser(console, chromium):
    from playwright.sync_api import expect, sync_playwright

    text = '\n<?xml version="1.0" encoding="gbk"?>' + ODD
    file = write(console.folder / "rules", {"news.xml": text.encode("gbk")}) / "news.xml"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page(viewport={"width": 1800, "height": 800})
        tab.goto(console.link)
        tab.goto(f"{console.url}/rules/news#L9")
        area, state = tab.locator("textarea"), tab.locator("#state")
        expect(area).to_be_focused()
        tab.keyboard.press("Control+s")
        expect(state).to_have_text("Saved")
        assert file.read_bytes() == text.encode("gbk")

        for painted in ("<!-- </textarea>", "<!-- old"):
            box = tab.locator(".painted .comment", has_text=painted).bounding_box()
            tab.mouse.click(box["x"] + 1, box["y"] + 5)
            assert area.evaluate("area => area.value.slice(area.selectionStart)").startswith(painted)
        tab.keyboard.press("End")
        tab.keyboard.press("ArrowRight")
        tab.keyboard.press("ArrowRight")
        tab.keyboard.type("<oops/>")
        expect(tab.locator(".painted .faulty b")).to_have_text("9")
        tab.keyboard.press("Control+s")
        expect(tab.locator("#saved-faulty")).to_be_visible()
        tab.keyboard.press("Tab")
        expect(tab.get_by_role("link", name="Line 9")).to_be_focused()
        tab.keyboard.press("Enter")
        for _ in "<oops/>":
            tab.keyboard.press("Delete")
        tab.keyboard.insert_text("<!-- 新😀 -->")
        tab.keyboard.press("Enter")
        asked = []
        tab.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
        tab.get_by_role("link", name="Jobs").click(no_wait_after=True)
        expect(tab.locator("#verdict")).to_contain_text("r.jsonl")
        tab.keyboard.press("Control+s")
        expect(tab.locator("#told")).to_contain_text("GBK lacks")
        assert asked == ["beforeunload"]
    assert file.read_bytes() == text.replace("<publish", "<!-- 新&#128512; -->\n<publish").encode("gbk")


def test_a_start_trips_over_no_script_in_the_folder_and_sweeps_old_drafts(console):
    console.stop()
    left = {".webant/draft-old/.params": "key=1", ".webant/draft-new/.params": "key=1"}
    write(console.folder, {"socket.py": "raise SystemExit(1)", **left})
    write(console.folder, {"rules/mine.xml": named()})
    os.utime(console.folder / ".webant/draft-old", (0, 0))
    console.job.start = partial(_by_script, console.job)
    console.start()
    assert "No faults" in console.get("/rules")
    assert [one.name for one in console.folder.glob(".webant/draft-*")] == ["draft-new"]


def _by_script(job, *arguments, stderr):
    """As a user starts it: python -m would itself look in the folder first."""
    words = [Path(sys.executable).with_name("webant"), *arguments]
    return subprocess.Popen(
        words, cwd=job.folder, env=job.environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    )
