import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from webant.errors import Mistake, Trouble
from webant.scheduling.vault import Vault
from webant.scheduling.workspace import NotFound


def test_a_listing_has_no_value_and_no_password(workspace):
    vault = Vault(workspace)
    vault.keep("论坛 key", "secret", " s3cret \n")
    vault.keep("cms", "connection", " postgresql://ann:p@ss/w#rd@db.example/cms ")
    listed = [(one.name, one.kind, one.place) for one in vault.entries()]
    assert listed == [("cms", "connection", "postgresql://ann@db.example/cms"), ("论坛 key", "secret", None)]
    assert Vault(workspace).reveal("论坛 key", "secret") == " s3cret "
    with pytest.raises(NotFound):
        vault.reveal("cms", "secret")


def test_only_the_owner_reads_it_whatever_the_umask(workspace):
    before = os.umask(0)
    try:
        Vault(workspace).keep("a", "secret", "one")
        (workspace.private() / "vault.json").chmod(0o644)
        Vault(workspace).keep("b", "secret", "two")
    finally:
        os.umask(before)
    assert (workspace.private() / "vault.json").stat().st_mode & 0o777 == 0o600


def test_nothing_is_replaced_unasked_or_lost_to_another_writer(workspace):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda number: Vault(workspace).keep(f"n{number}", "secret", "old"), range(16)))
    vault = Vault(workspace)
    assert len(vault.entries()) == 16
    with pytest.raises(Mistake, match="already"):
        vault.keep("n1", "secret", "new")
    vault.keep("n1", "secret", "new", replace=True)
    vault.remove("n2")
    assert (vault.reveal("n1", "secret"), len(vault.entries())) == ("new", 15)


@pytest.mark.parametrize(
    "value", ["hunter2", "oracle://ann:hunter2@host/x", "host=x password=hunter2", "ann:hunter2@x"]
)
def test_what_is_no_database_url_is_refused_without_being_quoted(workspace, value):
    with pytest.raises(Mistake) as raised:
        Vault(workspace).keep("cms", "connection", value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(("text", "said"), [('{"format": 2}', "newer webant"), ('{"format": 1, "entr', "damaged")])
def test_a_file_that_cannot_be_read_is_not_written_over(workspace, text, said):
    (workspace.private() / "vault.json").write_text(text)
    with pytest.raises(Trouble, match=said):
        Vault(workspace).keep("a", "secret", "one")
    assert (workspace.private() / "vault.json").read_text() == text
