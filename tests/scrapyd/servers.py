"""Real scrapyd servers on loopback, and projects to deploy to them."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import requests

from tests.conftest import Job, wait_until

ROOT = Path(__file__).parents[2]
LOGIN = ("operator", "node-pw-7431")
CONF = """[scrapyd]
bind_address = 127.0.0.1
http_port = {port}
username = {0}
password = {1}
poll_interval = 0.05
max_proc = 2
jobs_to_keep = 100
items_dir = items
"""


class Scrapyd:
    """All its files are in `folder`, and its own log is scrapyd.log there."""

    def __init__(self, folder, **environment):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self._environment = Job(folder).environment | {"HOME": str(folder), **environment}
        self._session = requests.Session()
        self._session.auth, self._session.trust_env = LOGIN, False
        (folder / "scrapyd.conf").write_text(CONF.format(*LOGIN, port=self.port))

    def __enter__(self):
        with (self.folder / "scrapyd.log").open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "scrapyd", "--pidfile="],
                cwd=self.folder,
                env=self._environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._answers)
        return self

    def __exit__(self, *_):
        """Kills scrapyd and its jobs, as a power cut would."""
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "scrapyd.log").read_text()
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def target(self, name=None):
        section = f"deploy:{name}" if name else "deploy"
        return f"[{section}]\nurl = {self.url}\nusername = {LOGIN[0]}\npassword = {LOGIN[1]}\n"

    def post(self, call, **form):
        answer = self._session.post(f"{self.url}{call}.json", form).json()
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, project, **form):
        return self.post("schedule", project=project, spider="rule", **form)["jobid"]

    def log(self, project, jobid):
        """Of a job, once it has ended."""
        status = f"{self.url}status.json?job={jobid}"
        wait_until(lambda: self._session.get(status).json()["currstate"] == "finished", 120, pause=0.2)
        return self._session.get(f"{self.url}logs/{project}/rule/{jobid}.log").content.decode()

    def files_holding(self, text):
        found = (path for path in self.folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes())
        return sorted(path.relative_to(self.folder).as_posix() for path in found)


def aim(project, *targets):
    """Put these deploy targets in the place of the address that the project's scrapy.cfg comes with."""
    file = project.folder / "scrapy.cfg"
    shipped = "[deploy]\nurl = http://127.0.0.1:6800/\n"
    assert shipped in file.read_text()
    shared = next((one for one in targets if one.startswith("[deploy]")), "[deploy]\n")
    file.write_text("\n".join([file.read_text().replace(shipped, shared), *(one for one in targets if one != shared)]))


def deploy(project, *arguments):
    project.command(*arguments, module="scrapyd_client.deploy")
    assert '"status": "ok"' in project.stdout
    assert '"status": "error"' not in project.stdout


def clone(folder):
    for name in ("webant", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "webant_egg.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return Job(folder)
