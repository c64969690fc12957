"""Finds drivers by their entry points, in the groups webant.sources and webant.targets."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from webant.errors import Mistake, suggestion
from webant.language.drivers import WITH_ATTRIBUTES
from webant.reasons import Reason

Role = Literal["source", "target"]
ROLES: tuple[Role, ...] = ("source", "target")


def installed(role: Role) -> dict[str, EntryPoint]:
    """By name. No plug-in takes the place of a built-in driver."""
    found = sorted(entry_points(group=f"webant.{role}s"), key=lambda entry: (_is_built_in(entry), entry.name))
    return {entry.name: entry for entry in found}


def _is_built_in(entry: EntryPoint) -> bool:
    return entry.module.partition(".")[0] == "webant"


def load_driver(role: Role, name: str) -> Any:
    """The driver's class. Raises Mistake if it is not installed or cannot be imported."""
    entries, called = installed(role), Reason("driver.source" if role == "source" else "driver.target")
    if name not in entries:
        others = entries.keys() - WITH_ATTRIBUTES[role].keys()
        remedy = suggestion(name, others, Reason("driver.install_it"))
        raise Mistake(Reason("driver.not_installed", role=called, name=name, remedy=remedy))
    try:
        return entries[name].load()
    except Exception as error:
        raise Mistake(Reason("driver.not_loadable", role=called, name=name, error=repr(error))) from error
