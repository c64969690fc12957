import dbm.dumb
import json
import mailbox
import shutil
import subprocess
import sys
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path

import pytest
from webant_example import MailboxSource

from webant.testing.sources import SourceContract
from webant.testing.targets import TargetContract


def write_mailbox(folder, texts):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with closing(mailbox.mbox(folder / "in.mbox")) as box:
        for number, text in enumerate(texts):
            message = EmailMessage()
            message["Message-ID"], message["Subject"] = f"<{number}@mail.example>", "Tea"
            message.set_content(text)
            box.add(message)


def read_dbm(path):
    with dbm.dumb.open(path, "c") as store:
        return [json.loads(data) for data in store.values()]


class TestMailbox(SourceContract):
    name = "mailbox"

    @pytest.fixture(autouse=True)
    def place(self, tmp_path):
        self.folder = tmp_path / "mail"

    def holding(self, texts):
        write_mailbox(self.folder, texts)
        return MailboxSource.Options(self.folder)

    def spoil(self):
        shutil.rmtree(self.folder)


class TestDbm(TargetContract):
    def publish(self):
        return '<publish record="item" driver="dbm"/>'

    def read(self):
        return read_dbm(self.folder / "item.dbm")


def test_the_rule_runs(tmp_path):
    command = [sys.executable, "-m", "webant", "run", Path(__file__).with_name("mail.xml"), "mail=mail"]
    for texts in (["绿茶", "红茶"], ["白茶"]):
        write_mailbox(tmp_path / "mail", texts)
        subprocess.run(command, cwd=tmp_path, check=True)
        assert [message["text"] for message in read_dbm(tmp_path / "out/mail/message.dbm")] == texts
