"""A file format is one class, and a built-in target needs no more than a plug-in does."""

from dataclasses import dataclass
from importlib.metadata import EntryPoint

import pytest

from tests.support.publications import Desk
from tests.support.rules import rule
from webant.cli.drivers import drivers
from webant.drivers import registry
from webant.drivers.checks import check_drivers
from webant.language.drivers import WITH_ATTRIBUTES
from webant.language.faults import FaultyRule
from webant.language.reader import read_rule
from webant.targets import files, formats


def codes(attributes, children=""):
    publish = f'<publish record="r" {attributes}>{children}</publish>'
    try:
        read_rule(rule('<record name="r"><field name="id" css="a"/></record>', publish=publish), also=check_drivers)
    except FaultyRule as faulty:
        return [fault.message.code for fault in faulty.faults]
    return []


def test_a_format_is_known_once_it_is_in_the_registry(tmp_path, monkeypatch):
    class Ids(formats.JsonLines):
        def write(self, rows):
            self.file.writelines(row.fields["id"].encode() for row in rows)

    assert codes('file="a.ids"') == ["publish.unknown_file_type"]
    assert codes('file="../a.ids"') == ["publish.bad_file_name"]
    monkeypatch.setitem(formats.FORMATS, ".ids", Ids)
    assert codes('file="a.ids"') == []
    Desk(tmp_path, "a.db").publish([{"id": "x"}, {"id": "y"}], 'file="a.ids"')
    assert next(tmp_path.rglob("a.ids")).read_text() == "xy"


def test_a_built_in_target_may_be_written_with_options(monkeypatch, capsys):
    class Blog:
        @dataclass
        class Options:
            site: str

    entry = EntryPoint("blog", "webant.targets.files:Blog", "webant.targets")
    monkeypatch.setattr(files, "Blog", Blog, raising=False)
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry] * (group == entry.group))
    assert codes('driver="blog"', '<option name="site" value="a"/>') == []
    assert codes('driver="blog"') == ["driver.option_missing"]
    assert codes('driver="table"') == ["driver.built_in"]
    drivers()
    assert '<publish driver="blog">' in capsys.readouterr().out


@pytest.mark.parametrize("role", registry.ROLES)
def test_every_driver_with_attributes_is_installed(role):
    assert WITH_ATTRIBUTES[role].keys() <= registry.installed(role).keys()
