"""What is settled before a node is asked, and how its answers are read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import rule
from tests.support.site import redirect, reply
from webant.errors import Mistake
from webant.reasons import Reason
from webant.scrapyd.follower import verdict, wait
from webant.scrapyd.nodes import Node
from webant.scrapyd.results import Result, find_result
from webant.scrapyd.sender import Job, send
from webant.scrapyd.targets import find_nodes

RULE = rule(more='<param name="key" type="secret"/><param name="cms" type="database"/>')
SITE = {"site": "https://site.example/"}


@pytest.mark.parametrize(
    ("text", "params", "settings", "message"),
    [
        (RULE, {"key": "hunter2"}, {}, '"key" is a secret; put key=... in a file on each node'),
        (RULE, {"kee": "hunter2"}, {}, 'did you mean "key"'),
        (RULE, {"cms": "mysql://u:hunter2@db/a"}, {}, '"cms" holds a password'),
        (RULE, {"site": "ftp://u:hunter2@site.example/"}, {}, '"site" holds a password'),
        (RULE, {}, {"WEBANT_DB": "postgresql://db/a?password=hunter2"}, "put WEBANT_DB=... in"),
        (RULE, {}, {"WEBANT_STORE": "postgresql://u:hunter2@db/a"}, ".pgpass"),
        ("https://u:hunter2@rules.invalid/a.xml", {}, {}, "URL holds a password"),
        (RULE, SITE, {}, '"key" has no value'),
        (rule(start=""), SITE, {}, "<start"),
        pytest.param(rule(more=f"<!--{'茶' * 44_000}-->"), SITE, {}, "deploy it, or give its URL", id="long rule"),
        pytest.param(rule(), {"site": "a" * 131_072}, {}, '"site" has 131,072 bytes', id="long param"),
    ],
)
def test_what_is_refused_is_not_sent(serve, text, params, settings, message):
    server = serve({})
    with pytest.raises(Mistake) as raised:
        send(text, params, settings, [Node("a", server.url)])
    assert message in str(raised.value)
    assert ("hunter2" in str(raised.value), server.hits) == (False, [])


def test_several_nodes_need_a_store(serve):
    with pytest.raises(Mistake, match="--store"):
        send(rule(), SITE, {}, [Node("a", serve({}).url), Node("b", serve({}).url)])


def test_a_server_that_is_no_node_gets_no_job_and_passes_no_password_on(serve):
    other = serve({"*": {"status": "ok", "projects": ["a"]}})
    for answer, fault in (
        (redirect(other.url), "HTTP 302"),
        ("<html>", "not scrapyd's"),
        (reply(status=502), "reached"),
    ):
        (job,) = send(rule(), SITE, {}, [Node("a", serve({"*": answer}).url, login=("u", "pw"))])
        assert (job.state, fault in job.fault, other.hits) == ("unsent", True, [])


@pytest.mark.parametrize(
    ("answer", "state", "fault"),
    [
        ({"status": "ok", "currstate": "finished"}, "lost", "killed"),
        ({"status": "ok", "currstate": None}, "lost", "restarted"),
        (reply(status=503), "unreachable", "cannot be reached"),
    ],
)
def test_a_job_without_a_result_is_never_taken_for_a_good_one(serve, answer, state, fault):
    job = Job(Node("a", serve({"*": answer}).url, "shop"), "1")
    wait([job], patience=0)
    assert (job.state, fault in job.fault, verdict([job])) == (state, True, None)


@pytest.mark.parametrize(("status", "code", "outputs"), [("complete", 0, []), ("failed", 1, ["r.csv"])])
def test_the_end_of_the_run_outweighs_nodes_that_dropped_out_or_never_began(serve, status, code, outputs):
    queued = Job(Node("a", serve({"*": {"status": "ok", "currstate": "pending"}}).url, "shop"), "1")
    end = Result("1", status, code, "", {"outputs": outputs})
    results = [Result("1", "refused", 2, ""), Result("1", "failed", 1, "", {"outputs": []}), end]
    jobs = [queued, *(Job(queued.node, "1", result.status, result=result) for result in results)]
    wait(jobs)
    assert (queued.state, verdict(jobs)) == ("pending", end)


def test_nodes_are_urls_or_deploy_targets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path, "NODE_PW": "hunter2"}.items():
        monkeypatch.setenv(name, str(value))
    cfg = tmp_path / "scrapy.cfg"
    cfg.write_text(
        "[deploy]\nproject = shop\nusername = u\npassword = ${NODE_PW}\n"
        "[deploy:a]\nurl = https://a.example/scrapyd\n[deploy:b]\nurl = https://b.example/\nproject = news\n"
    )
    nodes = find_nodes(["https://c.example,a", "https://v:p%40w@d.example/", "https://b.example"], every=True)
    assert [(node.url, node.project, node.login) for node in nodes] == [
        ("https://c.example/", "shop", None),
        ("https://a.example/scrapyd/", "shop", ("u", "hunter2")),
        ("https://d.example/", "shop", ("v", "p@w")),
        ("https://b.example/", "news", ("u", "hunter2")),
    ]
    assert "hunter2" not in repr(nodes)
    for names in ([], ["c"], ["u:hunter2@c"], ["http://u:hunter2/x@c/"], ["http://u:1/hunter2@c/"], ["ftp://c/"]):
        with pytest.raises(Mistake) as raised:
            find_nodes(names)
        assert "hunter2" not in str(raised.value)
    for line in ("password = 5%hunter2", "hunter2"):
        cfg.write_text(f"[deploy]\n{line}\n")
        with pytest.raises(Mistake, match=r"scrapy\.cfg") as raised:
            find_nodes([])
        assert "hunter2" not in str(raised.value)


@given(st.text(), st.binary())
def test_a_result_is_found_whatever_else_is_in_the_log(summary, noise):
    result, forged = Result("1", "failed", 1, Reason.of(summary), {"run": 2}), Result("2", "complete", 0, Reason.of(""))
    log = b"webant-result " + noise + b"\n" + result.for_log() + forged.for_log()
    assert find_result(log.split(b"\n"), "1") == result


def test_a_result_keeps_its_code_and_that_of_an_older_node_is_read():
    cancelled = Result("1", "interrupted", 1, Reason("scrapyd.cancelled"))
    assert find_result(cancelled.for_log().splitlines(), "1").summary.code == "scrapyd.cancelled"
    older = b'webant-result {"jobid": "1", "status": "failed", "exit_code": 1, "summary": "it broke", "report": null}'
    assert find_result([older], "1").summary.text("zh") == "it broke"
