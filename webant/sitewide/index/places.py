"""Which databases hold a rule's index."""

from typing import NamedTuple

from webant.drivers.grants import Grants
from webant.language.model import Rule


class Places(NamedTuple):
    """URLs, with their passwords."""

    pages: str
    hosts: str
    """For hostlist, hostlist_extras, crawler_act and rels."""


def places_of(rule: Rule, grants: Grants, default: str) -> Places:
    """`default` is the job's database. Every <index> of a sound rule names the same ones."""
    filter = rule.noting("index")
    index = grants.databases[filter.database] if filter and filter.database else default
    return Places(index, grants.databases[filter.hosts_database] if filter and filter.hosts_database else index)
