"""Begins or continues a run, on this machine alone or with other nodes."""

from collections.abc import Mapping

from webant.job.inputs.options import Options
from webant.job.run import Run, folder_of
from webant.language.model import Rule


def open_run(rule: Rule, given: Mapping[str, str], options: Options) -> Run:
    """Raises Mistake for wrong arguments, before a run is begun, and Trouble for a busy folder."""
    if folder_of(rule, options).server is None or options.dry_run:
        return Run(rule, given, options)
    from webant.job.cluster.run import ClusterRun

    return ClusterRun(rule, given, options)
