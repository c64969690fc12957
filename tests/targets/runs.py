"""Gives a target the rows of a run."""

from contextlib import closing
from datetime import date

from tests.support.rules import rule
from webant.drivers.grants import Grants
from webant.job.publish.destinations import destination_of
from webant.language.reader import read_rule
from webant.language.records import record_kinds
from webant.targets.driver import Row, open_target
from webant.values.codec import identity_of

FIELDS = """<field name="id" css="a"/><field name="v" json="v"/><field name="body" css="a" as="html"/>
    <record name="notes" css="a"><field name="text" as="markdown"/></record>"""
NAMES = {"site": "https://site.example/", "__today": date(2026, 6, 15)}


def opened(job, publish, more="", **grants):
    """The target, and the kind of its rows."""
    model = read_rule(rule(f'<record name="r" key="id">{FIELDS}</record>', more, publish=publish))
    granted = Grants(**{"names": NAMES} | grants)
    destination = destination_of(model.publishes[0], model, record_kinds(model, []), job, "", granted)
    return open_target(destination.publish.driver, destination), destination.kind


def run(job, publish, values, more="", removed=(), **grants):
    """`values` gives each record's `v`, or all its fields, by id. The result has the reasons for refusals by id."""
    target, kind = opened(job, publish, more, **grants)
    rows = [
        Row.of(kind, identity_of({"id": key}), {"id": key} | (one if isinstance(one, dict) else {"v": one}))
        for key, one in values.items()
    ]
    with closing(target):
        refusals = target.write(rows)
        target.remove([{"id": key} for key in removed])
        target.finish()
    return {row.key["id"]: reason for row, reason in refusals}
