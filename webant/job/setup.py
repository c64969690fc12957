"""A rule with the operator's values, compiled."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from webant.drivers.addresses import AddressGuard
from webant.drivers.grants import Grants
from webant.extraction.asking import SEAL
from webant.extraction.plan import Plan
from webant.job.options import Options, Pace
from webant.job.secrets import Secrets
from webant.job.site import Site
from webant.job.starts import Starts
from webant.language.model import Rule


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


class Setup:
    """`typed` is what the operator gave, secrets included. Making one raises Mistake if a value cannot be right.

    A param that has neither a value nor a default is null.
    """

    def __init__(
        self,
        rule: Rule,
        typed: Mapping[str, str],
        options: Options,
        *,
        salt: bytes = b"",
        started: datetime | None = None,
        last_run: datetime | None = None,
        also_start: str | None = None,
    ) -> None:
        hidden = {name: value for name, value in typed.items() if name in rule.secrets}
        self.typed = {name: value for name, value in typed.items() if name not in hidden}
        self.params = {param.name: param.default for param in rule.params if param.type != "secret"} | self.typed
        secrets = Secrets(hidden, rule.secrets, salt)
        names = {**self.params, SEAL: secrets.stand_ins} if rule.secrets else self.params
        self.plan = Plan(rule, names, started or now(), last_run)
        self.starts = Starts(self.plan)
        also = [also_start] if also_start else []
        guard = AddressGuard([*self.typed.values(), *also], options.allow)
        self.site = Site(self.plan, guard, secrets, [*self.starts.first_urls, *also])
        folders = {name: Path(typed[name]) for name in rule.params_of("folder") if name in typed}
        databases = {name: typed[name] for name in rule.params_of("database") if name in typed}
        self.grants = Grants(self.plan.names, hidden, folders, databases, guard)
        self.pace = Pace(options, rule.limits)
