"""The folders and databases that the operator has typed."""

import os
from collections.abc import Mapping
from pathlib import Path

from webant.errors import Mistake
from webant.language.faults import FaultyRule
from webant.language.model import Rule
from webant.language.sources import loops
from webant.reasons import Reason
from webant.values.databases import is_same_database, sqlite_path


def _settled(path: str) -> Path:
    # As in a shell, ~old is a plain name unless there is such a user. Path's own would raise.
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111


def settled_database(url: str) -> str:
    """The same one from any folder."""
    path = sqlite_path(url)
    return url if not path or path == ":memory:" else f"sqlite:///{_settled(path)}"


def settled_params(rule: Rule, typed: Mapping[str, str]) -> dict[str, str]:
    settled = dict(typed)
    for param in rule.params:
        if param.type in ("folder", "database") and param.name in typed:
            # Windows copies a path in quotes.
            if not (value := typed[param.name].strip().strip('"')):
                raise Mistake(
                    Reason("input.no_folder" if param.type == "folder" else "input.no_database", name=param.name)
                )
            is_folder = param.type == "folder"
            settled[param.name] = str(_settled(value)) if is_folder else settled_database(value)
            if is_folder and Path(settled[param.name]).is_file():
                raise Mistake(Reason("input.param_is_file", name=param.name, parent=Path(settled[param.name]).parent))
    return settled


def source_folders(rule: Rule) -> set[str]:
    """The folder params that starts read."""
    named = {name for start in rule.starts for name in (start.folder, *(pair.value.source for pair in start.options))}
    return {name for name in rule.params_of("folder") if name in named}


def refuse_loops(
    rule: Rule, folders: Mapping[str, Path], databases: Mapping[str, str], job: Path, database: str
) -> None:
    """Two params may name one place, which `webant check` cannot know."""

    def is_same(source: str, target: str | None) -> bool:
        if source in databases:
            return is_same_database(databases[source], databases[target] if target else settled_database(database))
        if target is None:
            return job.resolve() == folders[source]
        return folders[target].is_relative_to(folders[source])

    if faults := list(loops(rule, is_same)):
        raise FaultyRule(rule.file, faults)
