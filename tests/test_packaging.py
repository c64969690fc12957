"""An editable install finds everything; a wheel has only what pyproject.toml names."""

import re
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
from setuptools import find_packages

ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def test_every_file_of_the_package_is_shipped():
    shipped = set()
    for package in (*find_packages(ROOT, include=["webant", "webant.*"]), "webant.rules"):
        folder = ROOT / SETTINGS["package-dir"].get(package, package.replace(".", "/"))
        for pattern in ("*.py", *SETTINGS["package-data"]["*"], *SETTINGS["package-data"].get(package, ())):
            shipped.update(folder.glob(pattern))
    present = {path for folder in ("webant", "rules") for path in (ROOT / folder).rglob("[!.]*") if path.is_file()}
    assert [path for path in present - shipped if "__pycache__" not in path.parts] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("webant", cache_dir=None)
    TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in graph.modules}).prepare()


def test_the_architecture_names_every_package_and_only_paths_that_exist():
    paths = set(re.findall(r"`([a-z_/]+(?:/|\.py))`", (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")))
    assert [
        path
        for path in paths - {"output.py", "setup.py"}
        if not any((top / path).exists() for top in (ROOT, ROOT / "webant"))
    ] == []
    packages = [
        path.parent.relative_to(ROOT / "webant")
        for pattern in ("*", "job/*", "crawl/*")
        for path in ROOT.glob(f"webant/{pattern}/__init__.py")
    ]
    assert {f"{package}/" for package in packages} - paths == set()
