import json
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.conftest import wait_until
from tests.scheduling.launches import KEY, KEYED, ended, files_holding, order
from tests.support.rules import rule
from tests.support.site import page, reply
from webant.cli.schedule import app
from webant.errors import Mistake, Trouble
from webant.scheduling import rule_check
from webant.scheduling.launches import History
from webant.scheduling.ledger import FORMAT, ledger, stamp
from webant.scheduling.queue import Queue
from webant.scheduling.recurrence import Timing
from webant.scheduling.scheduler import is_scheduling
from webant.scheduling.schedules import Schedules
from webant.scheduling.trust import obstacle
from webant.scheduling.vault import Vault

HOUR, HOURLY = timedelta(hours=1), Timing(3600)


def test_missed_times_are_made_up_once_whoever_fires_and_never_overlap(workspace):
    schedules, history = Schedules(workspace), History(workspace)
    first = schedules.save("", order(workspace, "x"), HOURLY)
    assert not schedules.fire(first.due - timedelta(seconds=1))
    with ThreadPoolExecutor(6) as threads:
        fired = list(threads.map(lambda _: Schedules(workspace).fire(first.due + 5.5 * HOUR), range(6)))
    assert (any(fired), len(history.of_job("one")), schedules.named("one").due) == (True, 1, first.due + 6 * HOUR)
    schedules.fire(first.due + 6 * HOUR)
    assert (len(history.of_job("one")), schedules.named("one").due) == (1, first.due + 7 * HOUR)
    with pytest.raises(Trouble, match="under way or waiting"):
        schedules.run_now(first)


def test_an_edit_keeps_the_next_time_and_a_pause_keeps_runs_away(workspace):
    schedules, plain = Schedules(workspace), order(workspace, "x")
    first = schedules.save("a", plain, HOURLY)
    assert schedules.save("b", plain, HOURLY, replacing=first).due == first.due
    assert schedules.save("b", plain, Timing(60), replacing=first).due < first.due
    schedules.fire(first.due)
    schedules.pause(first)
    assert schedules.save("b", plain, HOURLY, replacing=first).due is None
    assert not schedules.fire(first.due + 9 * HOUR)
    assert schedules.resume(schedules.named("b")).due > first.due
    schedules.remove(first)
    assert [(one.state, one.schedule) for one in History(workspace).of_job("one")] == [("cancelled", None)]


def test_a_rule_that_sends_its_secret_elsewhere_is_refused_until_it_is_approved(workspace, serve, job):
    site, schedules, file = serve({"*": page("a")}), Schedules(workspace), workspace.rules / "site.xml"
    Vault(workspace).keep("mine", "secret", KEY)
    schedule = schedules.save("", order(workspace, site, KEYED, secrets={"key": "mine"}), HOURLY)
    file.write_text(KEYED.replace("body .x", "p.x").replace("r.jsonl", "other.jsonl"))
    assert obstacle(workspace, schedule.order) is None
    file.write_text(KEYED.replace("</rule>", '<header name="X-Key" value="{{ key }}"/></rule>'))
    assert "key goes in the header X-Key" in job.command("schedule", "run", "one", "--wait", code=2)
    assert not site.hits
    assert "add --yes" in job.command("schedule", "approve", "one", code=2, stdin=subprocess.DEVNULL)
    job.command("schedule", "approve", "one", "--yes")
    assert ended(workspace, schedules.run_now(schedules.named("one"))).state == "complete"


@pytest.mark.parametrize(
    ("options", "is_refused"), [({}, False), ({"database": "cms"}, True), ({"allow": ("127.0.0.1:9",)}, False)]
)
def test_another_table_needs_approval_only_in_a_database_that_was_handed_over(workspace, options, is_refused):
    Vault(workspace).keep("cms", "connection", "cms.db")
    source = rule(publish='<publish record="r" table="marks"/>')
    schedule = Schedules(workspace).save("", order(workspace, "x", source, **options), HOURLY)
    (workspace.rules / "site.xml").write_text(source.replace("marks", "users"))
    assert ("tables: users" in str(obstacle(workspace, schedule.order))) == is_refused


def test_the_terminal_manages_schedules_that_a_running_scheduler_fires(workspace, serve, job):
    site = serve({"*": reply(status=403)})
    hook = serve({"*": lambda hit: reply(status=200 if hit.number else 503)})
    order(workspace, site, KEYED)
    for name, value in {"mine": KEY, "ops": f"{hook.url}hook/t0ken-of-the-hook"}.items():
        process = job.start("schedule", "keep", name, stdin=subprocess.PIPE)
        assert process.communicate(value + "\r\n", timeout=60) == (f"{name}: kept\n", "")
    adding = ["schedule", "add", "site", f"site={site.url}", "--secret", "key=mine", "--webhook", "ops"]
    assert "nothing is running to fire" in job.command(*adding, "--daily", "3:00", "--timezone", "asia/shanghai")
    assert "test: daily at 03:00 (Asia/Shanghai); next at " in job.stdout
    assert "already" in job.command(*adding, "--every", "2s", code=2)

    scheduler = job.start("schedule", "serve")
    try:
        wait_until(lambda: is_scheduling(workspace))
        assert "nothing is running" not in job.command(*adding, "--every", "2s", "--replace")
        wait_until(lambda: hook.hits)
        job.command("schedule", "pause", "test")
        wait_until(
            lambda: all(one.webhook == "sent" or one.state == "cancelled" for one in History(workspace).of_job("test")),
            pause=0.1,
        )
    finally:
        scheduler.send_signal(signal.SIGTERM)
        assert scheduler.communicate(timeout=30)[1] == ""
    launches = [one for one in History(workspace).of_job("test") if one.state == "failed"]
    told = [json.loads(hit.body) for hit in hook.hits[1:]]
    assert sorted(one["launch"] for one in told) == sorted(one.id for one in launches)
    assert told[0]["text"].startswith('webant: the scheduled run "test" failed')
    assert ("403" in told[0]["text"], told[0]["exit_code"], "k3y" in str(told)) == (True, 1, False)
    assert files_holding(workspace, "t0ken") == files_holding(workspace, "k3y") == ["vault.json"]

    listed = json.loads(job.command("schedule", "list", "--json"))
    assert (listed["scheduling"], listed["schedules"][0]["paused"]) == (False, True)
    assert "failed: pages 0 read" in job.command("schedule", "history", "test")
    assert "needed by the schedules test" in job.command("schedule", "forget", "ops", code=2)
    assert 'did you mean "test"' in job.command("schedule", "remove", "tset", code=2)


def test_a_ledger_of_each_format_opens_and_a_newer_one_is_refused(workspace):
    dumps = sorted(Path(__file__).parent.glob("format_*.sql"))
    assert len(dumps) == FORMAT
    for dump in dumps:
        (workspace.private() / "ledger.db").unlink(missing_ok=True)
        with closing(sqlite3.connect(workspace.private() / "ledger.db")) as db:
            db.executescript(dump.read_text())
        [schedule], [launch] = Schedules(workspace).all(), History(workspace).of_job("teas")
        assert (str(schedule.timing), schedule.order.secrets) == ("daily at 03:00 (Asia/Shanghai)", {"key": "mine"})
        assert (launch.schedule, launch.figures.records["new"], Queue(workspace).cap()) == (schedule.id, 12, 2)
    with ledger(workspace) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(Trouble, match="newer webant"):
        Schedules(workspace).all()


@pytest.mark.parametrize("timing", [HOURLY, Timing(cron="0 * * * *", zone="UTC")])
def test_a_run_that_costs_its_schedule_a_turn_is_told(workspace, timing):
    schedules = Schedules(workspace)
    first = schedules.save("", order(workspace, "x"), timing)
    schedules.fire(first.due)
    with ledger(workspace) as db:
        db.execute("UPDATE launches SET queued = ?", (stamp(first.due),))
    [launch] = History(workspace).open()
    assert not schedules.named("one").is_held_up_by(launch)
    schedules.fire(first.due + HOUR)
    assert schedules.named("one").is_held_up_by(launch)
    assert "passes its turns" in CliRunner().invoke(app, ["list"]).output
    Queue(workspace).cancel(launch.id)
    assert "passes its turns" not in CliRunner().invoke(app, ["list"]).output


@pytest.mark.parametrize(
    "words",
    [
        *("list", "list --json", "secrets", "cap", "cap 0", "history a", "remove a", "pause a", "run a", "forget a"),
        *("test-webhook a", "add books --every 1h --name new", "add books --every 1h --webhook a", "keep a/b"),
    ],
)
def test_looking_or_a_slip_leaves_the_folder_as_it_was(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    error = CliRunner().invoke(app, words.split()).exception
    assert (error is None or isinstance(error, Mistake), list(tmp_path.iterdir())) == (True, [])


def test_a_rule_that_takes_too_long_to_check_is_not_read_for_a_page(workspace, monkeypatch):
    fields = "".join(f'<field name="f{number}" value="{{{{ {number} | string }}}}"/>' for number in range(900))
    slow = order(workspace, "x", rule(f'<record name="r">{fields}</record>'))
    monkeypatch.setattr(rule_check, "SECONDS", 0.001)
    assert "takes too long" in str(obstacle(workspace, slow))
    with pytest.raises(Mistake, match="takes too long"):
        rule_check.rule_named("site")
