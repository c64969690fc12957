"""Finds the databases of a job's index again, whose passwords its runs have not stored."""

from collections.abc import Mapping
from contextlib import suppress

from webant.errors import Mistake
from webant.job.folder import OpenJob
from webant.job.inputs.params import refuse_missing, with_unstored
from webant.job.inputs.paths import settled_database
from webant.language.model import Rule

OWN = ""
"""Stands for the job's own database, that of --db, where others have the name of their param."""


def place_of_index(job: OpenJob, rule: Rule, param: str, given: Mapping[str, str], params_file: str | None) -> str:
    """A URL in `given` comes before the job's own, and that before one in a params file. Raises Mistake."""
    options = job.options()
    if param in given:
        return settled_database(given[param])
    if param == OWN:
        return settled_database(job.folder.database(options.with_database(None)))
    params = job.invocation.params
    if param not in params:
        params = with_unstored(rule, params, {}, params_file or options.params_file)
    refuse_missing(rule, params, among={param})
    defaults = {one.name: one.default or "" for one in rule.params}
    return settled_database((defaults | params)[param])


def is_known(job: OpenJob, rule: Rule, param: str) -> bool:
    """Whether it can be opened with nothing given."""
    with suppress(Mistake):
        return bool(place_of_index(job, rule, param, {}, None))
    return False
