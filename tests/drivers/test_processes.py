import os
from subprocess import TimeoutExpired

import pytest

from webant.drivers import processes


def test_a_file_in_the_current_folder_stands_in_for_no_library(tmp_path):
    (tmp_path / "platform.py").write_text("print('planted')")
    with processes.start_module("platform", cwd=tmp_path) as child:
        assert b"planted" not in child.communicate()[0]


def test_a_child_has_its_own_session_and_is_killed_with_its_children():
    with processes.start("sh", "-c", "sleep 600 & echo started; wait") as child:
        assert child.stdout.readline() == b"started\n"
        assert os.getsid(child.pid) == child.pid
        processes.kill(child)
        # The pipe ends only when the sleep has, too.
        assert (child.returncode, child.stdout.read()) == (-9, b"")


def test_a_command_gives_its_error_with_its_code_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended, error = processes.run_webant(["schedule", "cap", "0"], tmp_path / "reason", capture_output=True)
    assert (ended.returncode, error.code, error.arguments["cap"]) == (2, "schedule.bad_cap", 0)
    assert not (tmp_path / "reason").exists()


def test_a_command_is_ended_at_its_time_limit(tmp_path):
    with pytest.raises(TimeoutExpired):
        processes.run_webant(["--version"], tmp_path / "reason", timeout=0.001)
