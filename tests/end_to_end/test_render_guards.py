"""Login, the boundary and the address guard hold in the browser, and no browser outlives its run."""

import os
import re
import select
import signal
import socket
import sys
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

import pytest

from tests.conftest import wait_until
from tests.support.browser import ROWS, rendering, shell
from tests.support.site import page, redirect, reply

SCRIPT = "text/javascript"


@pytest.fixture
def private():
    """A TCP and a UDP socket with one port, which no rule is granted. `touched` lists those that anything reached."""
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        yield tcp.getsockname()[1], lambda: select.select([tcp, udp], [], [], 0)[0]


def test_nothing_in_a_page_reaches_a_private_address(job, serve, chromium, private):
    port, touched = private
    away, file = f"http://127.0.0.1:{port}/", job.folder / "local.js"
    file.write_text("add(['a local file'])")
    links = "".join(f'<link rel="{rel}" href="{away}">' for rel in ("stylesheet", "preconnect", "prefetch", "manifest"))
    body = f"""<ul id="list"></ul>{links}<img src="{away}"><iframe src="{away}"></iframe><iframe src="/hop"></iframe>
        <object data="{away}"></object><video src="{away}" autoplay></video><script src="{away}"></script>
        <script src="/hop"></script><script src="{file.as_uri()}"></script><script src="/to-file"></script>
        <script type="speculationrules">{{"prerender": [{{"urls": ["{away}", "/hop"]}}]}}</script>
        <iframe sandbox="allow-scripts" srcdoc="<script>fetch('{away}')</script>"></iframe>
        <form id="form" method="post" action="{away}" target="_blank"></form>
        <a class="go" href="{away}" download>1</a><a class="go" href="{away}" target="_blank" ping="{away}">2</a>"""
    tries = [
        f"fetch('{away}')",
        f"fetch('http://localhost:{port}/')",
        "fetch('/hop')",
        f"navigator.sendBeacon('{away}', 'x')",
        f"new WebSocket('ws://127.0.0.1:{port}/')",
        f"new EventSource('{away}')",
        "new Worker('/worker.js')",
        "new SharedWorker('/worker.js')",
        "ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, '/worker.js')",
        f"open('{away}')",
        "form.submit()",
        f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{port}'}},
            {{urls: 'turn:127.0.0.1:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription()""",
        f"location = '{file.as_uri()}'",
        "setTimeout(() => location = '/hop', 500)",
    ]
    worker = f"fetch('{away}'); new WebSocket('ws://127.0.0.1:{port}/'); new WebTransport('https://127.0.0.1:{port}/')"
    script = "".join(f"try {{ {one} }} catch {{}}\n" for one in tries) + "add(['read'])"
    routes = {"/hop": redirect("/hop2"), "/hop2": redirect(away), "/to-file": redirect(file.as_uri())}
    site = serve({"/": shell(script, body), "/worker.js": reply(worker, type=SCRIPT), **routes})
    printed = job.run(rendering('click=".go"'), site)
    assert job.texts() == ["read"]
    assert {"/worker.js", "/hop2"} <= set(site.paths)
    assert f"add --allow 127.0.0.1:{port}" in printed
    assert touched() == []


def test_a_page_navigates_only_inside_and_reads_elsewhere_without_credentials(job, serve, chromium):
    other = serve(
        {
            "/lib.js": reply("add(['script'])", type=SCRIPT),
            "/open": reply(["open"], Access_Control_Allow_Origin="*"),
            "*": ["closed to other origins"],
        }
    )
    script = f"""const get = (url, how) => fetch(url, how).then(answer => answer.json()).then(add, () => {{}});
        (async () => {{ for (const url of ['/api', '{other.url}open', '{other.url}closed', '/in/hop', '/in/stopped',
            '/in/hidden']) await get(url);
        await get('{other.url}post', {{method: 'POST', body: 'x'}}); location = '/out' }})()"""
    body = f'<ul id="list"></ul><iframe src="{other.url}frame"></iframe><script defer src="{other.url}lib.js"></script>'
    site = serve(
        {
            "/robots.txt": reply("User-agent: *\nDisallow: /in/hidden", type="text/plain"),
            "/in/": reply(shell(script, body), Set_Cookie="session=1; Path=/"),
            "/in/hop": redirect(f"{other.url}closed"),
            "/api": ["api"],
            "*": ["forbidden"],
        }
    )
    more = '<boundary prefix="{{ site }}"/><stop text="stopped"/><header name="X-Key" value="k"/>'
    printed = job.run(rendering('render="true"', more=more), f"{site.url}in/", "--allow", other.address)
    assert sorted(job.texts()) == ["api", "open", "script"]
    assert site.paths == ["/in/", "/api", "/in/hop"]
    assert ["x-key" in site.hit(path).headers for path in site.paths] == [True, False, True]
    assert set(other.paths) == {"/lib.js", "/open", "/closed"}
    assert not any({"x-key", "cookie"} & hit.headers.keys() for hit in other.hits)
    assert re.search("Partial.*/in/hidden: robots.txt", printed)
    assert "/out: outside the boundary" in job.records("problems.jsonl")[-1]["reason"]


def test_scripts_work_in_the_session_and_see_no_secret(job, serve, chromium):
    password, sessions = "correct-horse-9!", []

    def login(hit):
        sessions.append(f"sid=s{len(sessions)}")
        return reply('<a class="ok"></a>', Set_Cookie=f"{sessions[-1]}; httponly")

    def rows(hit):
        # The first session lapses while the page is open.
        is_in = len(sessions) > 1 and sessions[-1] in hit.headers["cookie"]
        return reply([f"echo {hit.headers['x-key']}"]) if is_in else redirect("/login")

    script = """add([document.cookie, `kept ${localStorage.seen}`]); document.cookie = 'own=1'; localStorage.seen = 1;
        onpagehide = () => sessionStorage.seen = name = 1;
        fetch('/logout'); fetch('/rows', {method: 'POST', body: '茶', headers: {'X-Token': 't', 'X-Key': 'page'}})
        .then(answer => answer.json()).then(texts => add(texts.map(text => btoa(text))))"""
    second = shell(
        "add([`then ${document.cookie.includes('own')} ${localStorage.seen || sessionStorage.seen}${name}`])"
    )
    first = reply(shell(script) + page(None, "/second"), Set_Cookie="csrf=c")
    site = serve({"/": first, "/second": second, "/login": login, "/rows": rows})
    more = """<param name="password" type="secret"/><header name="X-Key" value="{{ password }}"/>
        <login url="{{ site }}login" ok=".ok"><data name="password" value="{{ password }}"/></login>"""
    job.run(rendering('render="true"', f'{ROWS}<follow page="p"/>', more), site, f"password={password}")
    cookies, kept, echo, then = job.texts()
    assert (cookies, kept, then) == ("csrf=c", "kept undefined", "then false undefined")
    assert b64decode(echo).startswith(b"echo webant-secret-")
    sent = [hit for hit in site.hits if hit.path == "/rows"][-1]
    assert (sent.body.decode(), sent.headers["x-token"], sent.headers["x-key"]) == ("茶", "t", password)
    assert "own=1" in sent.headers["cookie"]
    assert len(sessions) == 2
    assert "/logout" not in site.paths


@pytest.mark.parametrize(("attribute", "acted"), [("", []), ('acts="true"', ["/7/delete"])])
def test_a_script_may_send_its_tokens_and_acts_only_with_leave(job, serve, attribute, acted):
    script = "fetch('/7/delete').catch(() => 0); fetch('/rows?nonce=9f2c41ab').then(answer => answer.json()).then(add)"
    site = serve({"/": shell(script), "*": ["a"]})
    source = rendering('render="true"', ROWS, '<header name="Cookie" value="id=1"/>')
    job.run(source.replace("<start", f"<start {attribute}"), site)
    assert (job.texts(), sorted(site.paths)) == (["a"], ["/", *acted, "/rows?nonce=9f2c41ab"])


def processes_below(pid):
    """Their command lines, by id."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, children.read_text().split()):
                found |= {child: Path(f"/proc/{child}/cmdline").read_text(), **processes_below(child)}
    return found


def is_alive(pid):
    with suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_text())
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("ending", ["interrupt", "kill", "crash"])
def test_no_browser_is_left_and_a_crash_is_survived(job, serve, chromium, ending):
    hangs_once = shell("fetch('/loaded').then(answer => { while (answer.ok); add(['read']) })")
    site = serve({"/": hangs_once, "/loaded": lambda hit: reply(status=404 if hit.number else 200)})
    run = job.start(*job.arguments(rendering('render="true"'), site), start_new_session=True)
    try:
        wait_until(lambda: "/loaded" in site.paths)
        started = processes_below(run.pid)
        browser = next(pid for pid, command in started.items() if "--remote-debugging-pipe" in command)
        if ending == "interrupt":
            os.killpg(run.pid, signal.SIGINT)
        else:
            os.kill(run.pid if ending == "kill" else browser, signal.SIGKILL)
        printed = "".join(run.communicate(timeout=60))
    finally:
        run.kill()
    assert "Traceback" not in printed
    assert job.texts() == ["read"] * (ending == "crash")
    wait_until(lambda: not any(map(is_alive, started)))
