"""The folders in which a rule is found by its name."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class Home:
    kind: Literal["project", "package", "built-in", "user"]
    folder: Traversable

    def rule_files(self) -> list[Traversable]:
        """Empty if the folder cannot be read, as another user's home cannot."""
        try:
            inside = list(self.folder.iterdir()) if self.folder.is_dir() else []
        except OSError:
            return []
        found = (file for file in inside if file.name.endswith(".xml") and file.name[0] != ".")
        return sorted(found, key=lambda file: file.name)


def homes() -> Iterator[Home]:
    """In the order of the search. The user's is last, so that what is in it never stands in for another rule.

    An entry point in webant.rules names a package with a rules folder, as the egg of a project has one.
    """
    yield Home("project", Path("rules"))
    if (project := _project_folder()) and project != Path("rules"):
        yield Home("project", project)
    for entry in entry_points(group="webant.rules"):
        yield Home("package", files(entry.module) / "rules")
    yield Home("built-in", files("webant.rules"))
    yield Home("user", user_folder())


def folder_for_new_rules() -> Path:
    """The project's, from which they are deployed; else ./rules where the console has been used; else the user's."""
    return _project_folder() or (Path("rules") if Path(".webant").is_dir() else user_folder())


def user_folder() -> Path:
    data = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_DATA_HOME") or "~/.local/share"
    # Unlike Path's, this does not fail for a service's user who has no home.
    return Path(os.path.expanduser(data), "webant", "rules")  # noqa: PTH111


def _project_folder() -> Path | None:
    """As for Scrapy, the project is the nearest folder with a scrapy.cfg."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if os.path.isfile(folder / "scrapy.cfg")), None)  # noqa: PTH113
    return root and (Path("rules") if root == here else root / "rules")
