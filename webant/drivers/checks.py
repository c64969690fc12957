"""The faults of a rule that only the installed plug-ins can show."""

from collections.abc import Iterator

from webant.drivers.options import check_options
from webant.drivers.registry import Role, installed, is_built_in, load_driver
from webant.errors import Mistake
from webant.language.faults import Fault
from webant.language.model import Publish, Rule, Start
from webant.reasons import Reason


def check_plug_ins(rule: Rule) -> Iterator[Fault]:
    users: list[Start | Publish] = [*rule.starts, *rule.publishes]
    for user in users:
        if user.is_plug_in and user.driver:
            role: Role = "source" if isinstance(user, Start) else "target"
            entry = installed(role).get(user.driver)
            try:
                if entry and is_built_in(entry):
                    raise Mistake(Reason("driver.built_in", driver=user.driver))
                yield from check_options(load_driver(role, user.driver), user.options, user.line, rule)
            except Mistake as mistake:
                yield Fault(user.line, Reason.of(mistake))
