import threading

from tests.conftest import Job, wait_until
from tests.console.conftest import Console
from tests.console.job_pages import figures, install, rows, run, texts, when
from tests.scrapyd.servers import Scrapyd, aim, deploy
from tests.support.rules import rule
from tests.support.site import page


def test_a_job_runs_on_a_node_and_is_stopped_there(tmp_path, serve):
    gate = threading.Event()
    site = serve({"/": page("a", "/b"), "/b": page("b")})
    Job(tmp_path).command("init", "shop")
    project = Job(tmp_path / "shop")
    (tmp_path / "node").mkdir()
    with Scrapyd(tmp_path / "node") as node:
        aim(project, node.target())
        install(project, rule())
        deploy(project)
        console = Console(project)
        try:
            assert "On the node default" in texts(console.get("/jobs/new", rule="test"), "[name=node] option")
            run(console, param__site=site.url, node="default")
            shown = when(console, "Complete")
            assert (figures(shown)["records"], "its records are there" in shown) == (2, True)
            assert rows(console.get("/jobs"))[0][:3] == ["test default", "Complete", "2"]

            site.routes["/b"] = lambda hit: gate.wait(120) and page("b")
            console.post("/jobs/test/again")
            wait_until(lambda: [hit.path for hit in site.hits].count("/b") == 2)
            assert texts(when(console, "Running"), "#buttons button") == ["Stop"]
            console.post("/jobs/test/launches/2/cancel")
            assert [one[2] for one in rows(when(console, "Stopped"), "#history tbody tr")] == ["Stopped", "Complete"]
        except AssertionError as error:
            logs = [*node.folder.rglob("*.log"), *project.folder.glob(".webant/logs/*.log")]
            for log in logs:
                error.add_note(f"{log}:\n{log.read_text()[-3000:]}")
            raise
        finally:
            gate.set()
            console.stop()
