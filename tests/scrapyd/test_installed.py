"""Rules that webant rules add has installed, on a real scrapyd."""

import json

import pytest

from tests.conftest import Job
from tests.scrapyd.servers import Scrapyd, aim, clone, deploy
from tests.sharing.samples import named, zipped
from tests.support.rules import write
from tests.support.site import page

pytestmark = pytest.mark.xdist_group("scrapyd")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Scrapyd(tmp_path_factory.mktemp("node")) as server:
        yield server


@pytest.mark.parametrize("name", ["shop", "webant"])
def test_they_travel_from_a_project_from_a_clone_and_from_the_users_folder(node, tmp_path, serve, monkeypatch, name):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    write(tmp_path, {"a.zip": zipped(("新闻.xml", named("新闻"))), "b.xml": named("everywhere")})
    outside, site = Job(tmp_path), serve({"/": page("a")})
    outside.command("rules", "add", "b.xml", "--yes")
    if name == "shop":
        outside.command("init", name)
    project = Job(tmp_path / name) if name == "shop" else clone(tmp_path / name)
    aim(project, node.target())
    project.command("rules", "add", "../a.zip", "--yes")
    deploy(project)
    for rule, folder in (("新闻", "新闻"), ("everywhere", "everywhere@inline")):
        project.command("send", rule, f"site={site.url}", "--wait")
        assert json.loads((node.folder / "out" / name / folder / "r.jsonl").read_bytes()) == {"text": "a"}
    assert not [path for path in node.files_holding(str(tmp_path)) if path.startswith("eggs")]
