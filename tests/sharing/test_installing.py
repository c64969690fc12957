"""Adding, updating, listing and removing rules."""

import json
import os
import pty
import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import Job
from tests.sharing.samples import contents, named, zipped
from tests.support.rules import write
from tests.support.site import page
from webant.errors import Mistake, Trouble
from webant.job.inputs.rule_loader import load_rule, name_of
from webant.sharing.offers import accept, offer_new, offer_update
from webant.sharing.origins import Fetcher, fetched, uploaded
from webant.sharing.own_rules import save_bundle
from webant.sharing.rule_list import find_installed, list_rules
from webant.sharing.trees import Bundle

RULES = Path("rules")
FIRST = {"news.xml": named(), "news.pages/kept.txt": "1", "news.pages/dropped.txt": "1"}
SECOND = {
    "news.xml": named(about='<about author="Other" revision="2"/>', more='<boundary prefix="https://far.example/"/>'),
    "news.pages/kept.txt": "2",
    "news.pages/added.txt": "2",
}


@pytest.fixture
def shelf(tmp_path):
    """Puts these files in the place of all in a folder outside the project."""

    def fill(files):
        shutil.rmtree(tmp_path / "shelf", ignore_errors=True)
        return write(tmp_path / "shelf", files)

    return fill


def installed(folder=RULES):
    return {path: data.decode() for path, data in contents(folder).items() if not path.endswith(".installed")}


def listed(rules):
    return [one for one in json.loads(rules("list", "--json"))["rules"] if one["kind"] != "built-in"]


def test_a_rule_is_shown_and_installed_only_with_consent(rules, shelf):
    file = shelf(FIRST) / "news.xml"
    said = rules("add", file, code=1)
    for line in (
        "Author +Example",
        "Licence +CC0-1.0",
        r"Hosts +\{\{ site }}",
        "Files +r.jsonl",
        "not installed.*--yes",
    ):
        assert re.search(line, said)
    assert json.loads(rules("add", file, "--json", code=1))["rules"][0]["outcome"] == "declined"
    assert "not the one given" in rules("add", file, "--yes", "--digest", "0", code=1)
    assert not RULES.exists()
    rules("add", file, "--yes", "--digest", re.search(r"Digest +(\w+)", said)[1])
    assert installed() == FIRST
    assert "up to date" in rules("add", file)
    shown = json.loads(rules("show", "news", "--json"))
    assert (shown["kind"], shown["origin"]["location"], shown["reach"]["files"]) == (
        "installed",
        str(file),
        ["r.jsonl"],
    )


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 1), (b"\x04", 1)])
def test_a_terminal_is_asked_and_gets_what_it_was_shown(project, shelf, answer, code):
    faking = '<about author="a&#10;  Hosts     none" license="&#x9b;2J&#x202e;' + "茶" * 33 + '  Files     none"/>'
    source = named(about=faking, more=f'<param name="x" default="{"a" * 52}  Secrets   none"/>')
    ours, theirs = pty.openpty()
    job = Job(project)
    job.environment["COLUMNS"] = "80"
    process = job.start("rules", "add", shelf({"news.xml": source}), stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    said = b""
    while b"[y/N]" not in said:
        said += os.read(ours, 1000)
    shelf(SECOND)
    os.write(ours, answer)
    assert process.wait(60) == code
    os.close(ours)
    assert installed() == ({} if code else {"news.xml": source})
    lines = said.decode().split("\r\n")
    assert all(line.isprintable() for line in lines)
    assert all(len(line) + line.count("茶") < 80 for line in lines if line.startswith(" "))
    assert [line.split()[1] for line in lines if re.match("  (Hosts|Files|Secrets)", line)] == ["{{", "r.jsonl"]


def test_a_reach_that_scrolls_away_says_so(rules, shelf):
    padded = named(more=f'<header name="A" value="{"a" * 5000}"/>')
    assert "more than a screen" in rules("add", shelf({"a.xml": padded}), code=1).splitlines()[-2]
    assert "more than a screen" not in rules("add", shelf(FIRST), code=1)


def test_neither_faults_nor_json_carry_a_strangers_controls(rules, shelf):
    folder = shelf({"a.xml": named(more='<publish record="a" table="x&#10;Installed&#x9b;" db="b&#10;Installed"/>')})
    assert not re.search("^Installed|\x9b", rules("add", folder, code=2), re.MULTILINE)
    said = rules("add", shelf({"a.xml": named(about='<about author="&#x9b;&#x202e;茶"/>')}), "--json", code=1)
    assert ('"\\u009b\\u202e茶"' in said, json.loads(said)["rules"][0]["author"]) == (True, "\x9b\u202e茶")


@pytest.mark.parametrize("name", ["../up", "a/b", "con", "teas.xml", "a.", "茶" * 90])
def test_a_name_is_never_a_path(rules, shelf, tmp_path, name):
    assert "name" in rules("add", shelf({"a.xml": named(name)}), "--yes", code=2)
    assert "cannot name" in rules("add", shelf(FIRST), "--yes", "--name", name, code=2)
    assert sorted(contents(tmp_path)) == sorted(["project/scrapy.cfg", *(f"shelf/{path}" for path in FIRST)])


@pytest.mark.parametrize(
    ("own", "name", "said"),
    [
        ({}, "Teas", "the built-in rule"),
        ({"news.xml": "not yet a rule"}, "news", "your own rule"),
        ({"mine.xml": named()}, "news", "your own rule rules/mine.xml"),
        ({"news.pages/a.txt": "mine"}, "news", "in the way"),
    ],
)
def test_no_rule_is_replaced_or_hidden(rules, shelf, own, name, said):
    write(RULES, own)
    folder = shelf({"a.xml": named(name), "a.pages/a.txt": "theirs"})
    assert said in rules("add", folder, "--yes", code=2)
    assert installed() == own
    rules("add", folder, "--yes", "--name", "theirs")
    assert installed() == own | {"theirs.xml": named("theirs"), "theirs.pages/a.txt": "theirs"}
    shelf({"a.xml": named(name, more="<!-- new -->")})
    rules("update", "--yes")
    assert installed() == own | {"theirs.xml": named("theirs", more="<!-- new -->")}


def test_of_several_rules_a_faulty_one_stops_no_other(rules, shelf):
    folder = shelf(
        {"a.xml": named("a", publish=""), "deep/b.xml": named("b"), "c.xml": named("c"), "feed.xml": "<rss/>"}
    )
    assert "use one of: a, b, c" in rules("add", folder, "--rule", "zz", code=2)
    assert "choose one with --rule" in rules("add", folder, "--name", "x", code=2)
    rules("add", folder, "--yes", "--rule", "b")
    assert list(installed()) == ["b.xml"]
    assert "a.xml:3:" in rules("add", folder, "--yes", code=2)
    assert sorted(installed()) == ["b.xml", "c.xml"]


@pytest.mark.parametrize("link", ["news.pages/a.txt", "news.pages", "news.xml"])
def test_links_in_a_folder_are_not_followed(rules, shelf, tmp_path, link):
    private = write(tmp_path / "private", {"news.xml": named(), "news.pages/a.txt": "private"})
    folder = shelf({"read me": "", **({} if link == "news.xml" else {"news.xml": named()})})
    (folder / link).parent.mkdir(exist_ok=True)
    (folder / link).symlink_to(private / link)
    assert "link" in rules("add", folder, "--yes", code=2)
    assert not RULES.exists()


def test_an_update_shows_what_changes_and_keeps_the_users_pages(rules, shelf):
    rules("add", shelf(FIRST), "--yes")
    assert "up to date" in rules("update")
    write(RULES, {"news.pages/mine.txt": "mine", "news.xml": named().replace("\n", "\r\n")})
    before, folder = contents(RULES), shelf(SECOND)
    assert "rules update news --from" in rules("add", folder, "--yes", code=2)
    said = rules("update", "news", code=1)
    for line in (
        r"Author +Other\s+before: Example",
        r"Licence +not stated\s+before: CC0",
        r"Hosts +\+ https://far.example",
    ):
        assert re.search(line, said)
    (told,) = json.loads(rules("update", "--json", code=1))["rules"]
    assert {"heading": "revision", "removed": ["1"], "added": ["2"]} in told["changes"]
    assert contents(RULES) == before
    rules("update", "--yes")
    assert installed() == SECOND | {"news.pages/mine.txt": "mine"}
    assert "Your own files" in rules("remove", "news")
    assert list(contents(RULES)) == ["news.pages/mine.txt"]


@pytest.mark.parametrize("path", [*FIRST, "news.pages/added.txt"])
def test_local_edits_are_lost_only_by_force(rules, shelf, path):
    rules("add", shelf(FIRST), "--yes")
    before = contents(write(RULES, {path: named(more="<!-- mine -->")}))
    assert "up to date" in rules("update", "--yes")
    shelf(SECOND)
    assert f"your changes to rules/{path} would be lost" in rules("update", "--yes", code=2)
    if path in FIRST:
        assert "--force" in rules("remove", "news", code=2)
        assert listed(rules)[0]["edited"] == [path]
    assert contents(RULES) == before
    rules("update", "news", "--yes", "--force")
    assert installed() == SECOND


def test_an_update_from_elsewhere_is_recorded(rules, shelf, tmp_path):
    rules("add", shelf(FIRST), "--yes")
    write(tmp_path, {"2.zip": zipped(*((f"top/{path}", data) for path, data in SECOND.items()))})
    assert "before: " + str(tmp_path / "shelf") in rules("update", "news", "--from", "../2.zip", "--yes")
    assert (installed(), listed(rules)[0]["origin"]["location"]) == (SECOND, str(tmp_path / "2.zip"))
    write(tmp_path, {"2.zip": zipped(("news.xml", named(publish="")))})
    rules("update", "--yes", code=2)
    (tmp_path / "2.zip").unlink()
    assert "no file or folder" in rules("update", "--yes", code=2)
    assert installed() == SECOND


def test_what_is_written_while_the_user_thinks_is_not_overwritten(shelf):
    with fetched(str(shelf(FIRST))) as supply:
        offer = offer_new(supply, "news.xml")
    write(RULES, {"news.xml": "mine"})
    with pytest.raises(Trouble, match="changed meanwhile"):
        accept(offer)
    assert installed() == {"news.xml": "mine"}


def test_a_crash_at_any_step_leaves_the_old_rule_or_the_new(rules, shelf):
    def crashes_at(step):
        if child := os.fork():
            return os.waitpid(child, 0)[1] != 0
        steps = iter(range(step))

        def counted(call):
            return lambda *arguments, **named: os._exit(1) if next(steps, None) is None else call(*arguments, **named)

        try:
            os.replace, os.unlink, os.rmdir, os.mkdir = map(counted, (os.replace, os.unlink, os.rmdir, os.mkdir))
            accept(offer)
        finally:
            os._exit(0)

    ends = []
    for step in range(100):
        shutil.rmtree(RULES, ignore_errors=True)
        rules("add", shelf(FIRST), "--yes")
        shelf(SECOND)
        offer = offer_update(find_installed("news"), Fetcher())
        if not crashes_at(step):
            break
        version = load_rule("news").about.revision
        assert (find_installed("news").edited, installed()) == ([], {"1": FIRST, "2": SECOND}[version])
        ends.append(version)
    assert (ends == sorted(ends), set(ends), installed()) == (True, {"1", "2"}, SECOND)


def test_only_what_was_installed_is_removed(rules, shelf):
    write(RULES, {"mine.xml": named("mine")})
    rules("add", shelf(FIRST), "--yes")
    for name in ("mine", "teas"):
        assert "left alone" in rules("remove", name, "--force", code=2)
    assert 'did you mean "news"' in rules("remove", "new", code=2)
    receipt = (RULES / "news.installed").read_text()
    for claimed in ("mine.xml", "news.pages/../mine.xml"):
        write(RULES, {"news.installed": receipt.replace("news.pages/kept.txt", claimed)})
        assert "damaged" in rules("remove", "news", "--force", code=2)
    write(RULES, {"news.installed": receipt})
    rules("remove", "news")
    assert sorted(path.name for path in RULES.iterdir() if path.name != ".lock") == ["mine.xml"]


def test_broken_rules_do_not_break_the_list(rules, shelf):
    rules("add", shelf(FIRST), "--yes")
    gbk = os.fsdecode("新闻".encode("gbk"))
    write(
        RULES,
        {"bad.xml": "<rule", "dir.xml/a": "", "teas.xml": named("teas"), "odd.installed": "[", f"{gbk}.xml": named()},
    )
    (RULES / "gone.xml").symlink_to("nowhere")
    told = {one["name"]: (one["kind"], bool(one["fault"])) for one in listed(rules)}
    broken = dict.fromkeys(("bad", "dir", "gone"), ("own", True)) | {"odd": ("installed", True)}
    assert told == broken | {"news": ("installed", False), "teas": ("own", False), gbk: ("own", False)}
    assert re.search(r"^teas +built-in +\(hidden\)", rules("list"), re.MULTILINE)
    assert "bad.xml:1:" in rules("show", "bad", code=2)
    assert "books.toscrape.com" in rules("show", "books")


def test_installed_rules_run_by_name_with_or_without_a_project(rules, shelf, project, tmp_path, serve, monkeypatch):
    site, folder = serve({"/": page("a")}), shelf(FIRST)
    monkeypatch.chdir(tmp_path)
    rules("add", folder, "--yes")
    assert installed(tmp_path / "home/.local/share/webant/rules") == FIRST
    assert name_of("news") is None, "webant send must send its text, since no deploy takes it along"
    assert "1 new" in Job(tmp_path / "home").command("run", "news", f"site={site.url}")

    (project / "below").mkdir()
    monkeypatch.chdir(project / "below")
    assert "takes the place of" in rules("add", shelf({"news.xml": named(more="<!-- 2 -->")}), "--yes")
    assert (list(installed(project / "rules")), name_of("news")) == (["news.xml"], "news")
    assert b"<!-- 2 -->" in load_rule("news").source
    assert "1 new" in Job(project).command(
        "crawl", "rule", "-a", "rule=news", "-a", f"site={site.url}", module="scrapy"
    )


def test_a_pack_replaces_an_earlier_pack_and_no_other_file(rules, shelf, project):
    file = shelf(FIRST) / "news.xml"
    rules("pack", file)
    first = Path("news.zip").read_bytes()
    os.utime(file, (0, 0))
    rules("pack", file)
    assert Path("news.zip").read_bytes() == first
    assert "is no pack" in rules("pack", file, "--out", file, code=2)
    with pytest.raises(Mistake, match="webant rules add"):
        load_rule("news.zip")
    rules("add", "news.zip", "--yes")
    assert installed() == FIRST


def test_a_rule_is_tested_on_its_saved_pages(rules, shelf, tmp_path):
    assert re.search(r"passes on its \d saved pages", rules("pack", "teas", "--out", tmp_path))
    assert re.search(r"passes on its \d saved pages", rules("add", "../teas.zip", "--name", "mine", "--yes"))
    files = installed()
    rules("remove", "mine")
    folder = shelf(files | {"mine.xml": files["mine.xml"].replace('css="h1"', 'css="h6"')})
    for command in (("add", folder, "--yes"), ("pack", folder / "mine.xml")):
        assert re.search(r"tea-tea-g01.*name", rules(*command, code=1))
    shelf(files | {"mine.pages/a.expected.json": "{"})
    assert re.search(r" a.expected.json: line 1", rules("add", folder, "--yes", code=1))
    assert (installed(), Path("mine.zip").exists()) == ({}, False)
    assert "FAILS" in rules("add", folder, "--yes", "--ignore-tests")
    assert "mine.xml" in installed()


def test_a_program_can_import_and_save_rules():
    supply = uploaded(named().encode(), "../my rule.xml")
    accept(offer_new(supply, *supply.tree.rules))
    with pytest.raises(Mistake, match="was uploaded"):
        offer_update(find_installed("news"), Fetcher())
    assert save_bundle(Bundle(named("mine").encode(), {}), "mine").read_text() == named("mine")
    for name in ("mine", "teas", "NEWS"):
        with pytest.raises(Mistake, match="choose another"):
            save_bundle(Bundle(named(name).encode(), {}), name)
    Path(str(find_installed("news").file)).write_text(named(more="<!-- mine -->"))
    assert [(one.name, one.kind, one.edited) for one in list_rules()[:2]] == [
        ("mine", "own", []),
        ("news", "installed", ["news.xml"]),
    ]
