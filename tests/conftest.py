import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import settings

from tests.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    sites = []

    def start(routes, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


class Job:
    """A folder to run commands in, as a user would, and what they leave in `out`."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "job"
        self.environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}

    def start(self, *arguments, module="webant", **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **(pipes | options))

    def command(self, *arguments, code=0, **options):
        """Everything it printed. It must end with this exit code and without a traceback."""
        process = self.start(*arguments, **options)
        try:
            self.stdout, self.stderr = process.communicate(timeout=120)
        finally:
            process.kill()
        printed = self.stdout + self.stderr
        assert process.returncode == code, printed
        assert "Traceback" not in printed
        return printed

    def arguments(self, rule, site, *options):
        (self.folder / "site.xml").write_text(rule, encoding="utf-8")
        return "run", "site.xml", f"site={getattr(site, 'url', site)}", "--out", self.out, *options

    def run(self, rule, site, *options, code=0):
        return self.command(*self.arguments(rule, site, *options), code=code)

    def project(self, settings="", **modules):
        """Make the folder a Scrapy project with these extra settings and modules."""
        (self.folder / "scrapy.cfg").write_text("[settings]\ndefault = own_settings\n")
        for name, text in {"own_settings": f"from webant.settings import *\n{settings}", **modules}.items():
            (self.folder / f"{name}.py").write_text(text)

    def records(self, name="r.jsonl"):
        file = self.out / name
        return [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []

    def texts(self):
        return [record["text"] for record in self.records()]

    def sql(self, query, database="data.db"):
        with closing(sqlite3.connect(self.out / database)) as db, db:
            return db.execute(query).fetchall()

    @property
    def report(self):
        return json.loads((self.out / "report.json").read_bytes())


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)
