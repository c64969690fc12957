"""Rules from an https server and from git."""

import json
import os
import subprocess
import threading
from base64 import b64encode
from pathlib import Path

import pytest

from tests.sharing.samples import committed, contents, git, named, zipped
from tests.support.rules import write
from tests.support.site import redirect, reply
from webant.errors import Mistake
from webant.job.inputs import rule_download
from webant.sharing import git as reading

RULES = Path("rules")
BASIC = "Basic " + b64encode(b"user-7431:p@ss-7431").decode()


@pytest.fixture
def https(serve, certificate, monkeypatch):
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
    return lambda routes: serve(routes, tls=certificate.context)


def with_login(site):
    return site.url.replace("//", "//user-7431:p%40ss-7431@")


def origin(rules):
    return json.loads(rules("show", "news", "--json"))["origin"]


def test_a_rule_or_a_pack_is_fetched_and_updated(rules, https):
    site = https({"/get?id=5": redirect("/%E6%96%B0%E9%97%BB"), "/%E6%96%B0%E9%97%BB": named()})
    rules("add", f"{site.url}get?id=5", "--yes")
    site.routes["/%E6%96%B0%E9%97%BB"] = reply(
        zipped(("a/news.xml", named(more="<!---->")), ("a/news.pages/a.txt", "a"))
    )
    rules("update", "--yes")
    assert contents(RULES)["news.pages/a.txt"] == b"a"
    rules("update", "news", "--from", f"{site.url}新闻", "--yes")
    assert origin(rules)["location"] == f"{site.url}新闻"


def test_a_source_is_fetched_once_for_all_its_rules(rules, https):
    site = https({"/a.zip": reply(zipped(("a.xml", named("a")), ("b.xml", named("b"))))})
    rules("add", f"{site.url}a.zip", "--yes")
    assert rules("update").count("up to date") == 2
    site.routes.clear()
    assert rules("update", code=2).count("HTTP 404") == 2
    assert site.paths == ["/a.zip"] * 3


def test_what_cannot_be_trusted_to_be_whole_is_refused(rules, https, serve, monkeypatch):
    def dripping(_):
        yield reply(length=100)
        while not threading.Event().wait(0.02):
            yield b" "

    plain = serve({"*": named()})
    answers = {
        "not https": redirect(plain.url),
        "over 100,000,000 bytes": reply(length=100_000_001),
        "breaks off": reply(named(), length=5000),
        "use its raw link": "<!doctype html><p>a rule</p>",
        "HTTP 404": None,
        "HTTP 302": redirect("/a.xml"),
        "takes over": dripping,
    }
    for message, answer in answers.items():
        monkeypatch.setattr(rule_download, "SECONDS", 0.1 if answer is dripping else 120)
        assert message in rules("add", f"{https({'/a.xml': answer}).url}a.xml", "--yes", code=2)
    assert "https" in rules("add", f"{plain.url}a.xml", "--yes", code=2)
    assert "https" in rules("add", f"{plain.url}a.git", "--yes", code=2)
    site = https({"*": named()})
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setenv("GIT_SSL_NO_VERIFY", "1")
    for path in ("a.xml", "a.git"):
        assert "certificate" in rules("add", site.url + path, "--yes", code=2)
    assert (plain.hits, site.hits, RULES.exists()) == ([], [], False)


def test_a_body_of_no_stated_length_is_cut_off(https):
    site = https({"/": b"HTTP/1.1 200 X\r\n\r\n" + bytes(100_000)})
    with pytest.raises(Mistake, match="over 5,000 bytes"):
        rule_download.download(site.url, 5000)


def test_credentials_are_used_once_and_neither_stored_nor_shown(rules, https):
    other = https({"*": named()})
    site = https(
        {"*": lambda hit: redirect(other.url) if hit.headers.get("authorization") == BASIC else reply(status=401)}
    )
    said = rules("add", f"{with_login(site)}a.xml?ref=main&private_token=t-7431#7431x", "--yes")
    assert (site.paths, "authorization" in other.hits[0].headers) == (["/a.xml?ref=main&private_token=t-7431"], False)
    assert origin(rules)["location"] == f"{site.url}a.xml?ref=main"
    said += rules("update", code=2)
    assert "HTTP 401; if it has moved, or needs a password or token" in said
    for url in (
        site.url.replace("//", "//u@a.example:p/w-7431@"),
        site.url.replace("//", "//u:p/w-7431@"),
        site.url.replace("//", "//u:p#w-7431@") + "a.xml",
    ):
        said += rules("add", url, code=2)
    said += rules("add", with_login(site).replace("https", "http"), code=2) + rules("add", "u:p-7431@/a", code=2)
    assert "-7431" not in said + repr(contents(RULES))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@a.example/r.xml", "https://a.example/r.xml"),
        ("https://me@mail.example:p@w@a.example:8443/@me/r.xml", "https://a.example:8443/@me/r.xml"),
        ("https://a.example:8443?by=me@b.example", "https://a.example:8443?by=me@b.example"),
        ("https://[::1]:8443/get?u=https://me@b.example/", "https://[::1]:8443/get?u=https://me@b.example/"),
        ("https://a.example/r?author=a&X-Amz-Signature=1&sig=2&design=b", "https://a.example/r?author=a&design=b"),
    ],
)
def test_only_credentials_are_taken_out_of_a_url(url, shown):
    assert rule_download.without_credentials(url) == shown


def test_rules_are_chosen_from_a_commit_and_follow_their_ref(rules, tmp_path):
    repository = tmp_path / "shelf"
    first = committed(
        repository,
        {"rules/news.xml": named(), "rules/news.pages/页.txt": "1\n", "b.xml": named("b"), "pom.xml": "<a/>"},
    )
    git(repository, "tag", "-am", "One", "v1")
    second = committed(repository, {"rules/news.xml": named(more="<!-- 2 -->")})
    write(repository, {"rules/news.xml": "not committed"})
    rules("add", repository, "--rule", "news", "--ref", "v1", "--yes")
    assert (contents(RULES)["news.pages/页.txt"], "b.xml" in contents(RULES)) == (b"1\n", False)
    assert origin(rules) == {"kind": "git", "location": str(repository), "ref": "v1", "commit": first}
    assert "up to date" in rules("update")
    assert "Its reach is the same" in rules("update", "news", "--ref", "main", "--yes")
    assert (origin(rules)["commit"], b"<!-- 2 -->" in contents(RULES)["news.xml"]) == (second, True)
    rules("update", "news", "--ref", first, "--yes")
    assert contents(RULES)["news.xml"].decode() == named()
    assert "give --ref a branch" in rules("update", "news", "--ref", "v9", code=2)
    git(tmp_path, "clone", "-q", "--bare", "shelf", "bare")
    rules("add", (tmp_path / "bare").as_uri(), "--rule", "b.xml", "--yes")
    assert "b.xml" in contents(RULES)


def test_nothing_of_a_repository_is_run_or_followed(rules, tmp_path, monkeypatch):
    repository, ran = tmp_path / "shelf", tmp_path / "ran"
    script = f"#!/bin/sh\ntouch {ran}\n"
    private = write(tmp_path / "private", {"a.xml": named("private")})
    write(repository, {"linked.xml": named("linked"), "linked.pages/b.txt": ""})
    (repository / "a.xml").symlink_to(private / "a.xml")
    (repository / "linked.pages/a.txt").symlink_to(private / "a.xml")
    inner = committed(tmp_path / "inner", {"inner.xml": named("inner")})
    modules = f'[submodule "s"]\npath = s\nurl = {tmp_path / "inner"}\n'
    committed(repository, {"news.xml": named(), ".gitattributes": "* filter=f eol=crlf", ".gitmodules": modules})
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{inner},s")
    git(repository, "commit", "-qm", "Add a submodule")
    for folder in (repository / ".git/hooks", tmp_path / "hooks"):
        for hook in write(folder, dict.fromkeys(("post-checkout", "reference-transaction"), script)).iterdir():
            hook.chmod(0o755)
    git(repository, "config", "uploadpack.packObjectsHook", f"touch {ran};")
    settings = (
        f'[core]\nhooksPath = {tmp_path / "hooks"}\n[filter "f"]\nsmudge = touch {ran}\n[protocol]\nallow = always\n'
    )
    write(tmp_path / "home", {".gitconfig": settings})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "inner/.git"))
    assert '"linked.pages/a.txt" is a link' in rules("add", repository, "--yes", code=2)
    assert (sorted(contents(RULES)), contents(RULES)["news.xml"].decode()) == (["news.installed", "news.xml"], named())
    for address in (
        f"ext::touch {ran} ://",
        f"--upload-pack=touch {ran};://",
        f"ssh://-oProxyCommand=touch%20{ran}/a",
        "git://127.0.0.1/a",
    ):
        assert "no address of a git repository" in rules("add", "--yes", "--", address, code=2)
    for ref in (f"--upload-pack=touch {ran}", "main:refs/heads/a", "a..b", ""):
        assert "is no branch" in rules("add", repository, f"--ref={ref}", code=2)
    assert not ran.exists()


def git_server(root):
    """Answers as a host of private repositories does."""

    def answer(hit):
        if hit.headers.get("authorization") != BASIC:
            return reply(status=401, WWW_Authenticate='Basic realm="rules"')
        path, _, query = hit.path.partition("?")
        asked = {
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": hit.method,
            "CONTENT_TYPE": hit.headers.get("content-type", ""),
        }
        environment = os.environ | asked | {"GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1"}
        head, _, body = subprocess.run(
            ["git", "http-backend"], input=hit.body, env=environment, capture_output=True
        ).stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return reply(body, int(headers.get("Status", "200")[:3]), headers.get("Content-Type"))

    return answer  # fmt: skip


def test_git_over_https_keeps_no_password_and_asks_for_none(rules, https, tmp_path, monkeypatch):
    committed(tmp_path / "shelf", {"news.xml": named()})
    site = https({"*": git_server(tmp_path)})
    write(tmp_path / "home", {".gitconfig": "[credential]\nhelper = store\n"})
    asker = write(tmp_path, {"ask": f"#!/bin/sh\ntouch {tmp_path}/asked\n"}) / "ask"
    asker.chmod(0o755)
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(asker))
    said = rules("add", f"{with_login(site)}shelf", "--yes")
    assert (origin(rules)["kind"], origin(rules)["location"]) == ("git", f"{site.url}shelf")
    said += rules("update", code=2)
    assert "asks for a login" in said
    assert "-7431" not in said + repr(contents(RULES)) + repr(contents(tmp_path / "home"))
    assert not (tmp_path / "asked").exists()


def test_a_repositorys_password_does_not_follow_a_redirect(rules, https):
    asks = reply(status=401, WWW_Authenticate='Basic realm="rules"')
    other = https({"*": asks})
    site = https({"*": lambda hit: redirect(other.url + hit.path[1:]) if "authorization" in hit.headers else asks})
    rules("add", f"{with_login(site)}a.git", code=2)
    assert {hit.headers.get("authorization") for hit in other.hits} == {None}


def test_a_repository_on_a_plain_web_server_is_read_too(rules, https, serve, tmp_path):
    committed(tmp_path / "shelf", {"news.xml": named()})
    git(tmp_path / "shelf", "update-server-info")
    files = {
        f"/a.git/{path}": reply(data, type="text/plain") for path, data in contents(tmp_path / "shelf/.git").items()
    }
    rules("add", https({"*": lambda hit: files.get(hit.path.partition("?")[0])}).url + "a.git", "--yes")
    assert contents(RULES)["news.xml"].decode() == named()
    plain = serve({})
    rules("add", https({"*": lambda hit: redirect(plain.url + hit.path[1:])}).url + "a.git", code=2)
    assert not plain.hits


@pytest.mark.parametrize("address", ["git@rules.invalid:{}", "ssh://git:pw-7431@rules.invalid{}"])
def test_ssh_addresses_go_to_the_users_ssh(rules, tmp_path, monkeypatch, address):
    committed(tmp_path / "shelf", {"news.xml": named()})
    ssh = write(tmp_path, {"ssh": '#!/bin/sh\nfor last; do :; done\nexec sh -c "git ${last#git-}"\n'}) / "ssh"
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    rules("add", address.format(tmp_path / "shelf"), "--yes")
    assert origin(rules)["location"] == address.format(tmp_path / "shelf").replace(":pw-7431", "")


def test_git_is_stopped_at_its_limits(rules, https, tmp_path, monkeypatch):
    committed(tmp_path / "shelf", {"news.xml": named(), "noise": os.urandom(300_000)})
    monkeypatch.setattr(reading, "LARGEST_FETCH", 100_000)
    assert "over 100,000 bytes" in rules("add", tmp_path / "shelf", code=2)
    ended = threading.Event()
    monkeypatch.setattr(reading, "SECONDS", 0.3)
    assert "takes over" in rules("add", https({"*": lambda _: ended.wait(60) and None}).url + "a.git", code=2)
    ended.set()
