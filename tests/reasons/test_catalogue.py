"""Every reason has its entry, every entry its Chinese, and no error is raised with bare text."""

import ast
import re
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

from webant import reasons

PACKAGE = Path(reasons.__file__).parents[1]
AREAS = sorted(path.stem for path in (PACKAGE / "reasons").glob("*.toml"))
FOLDERS = sorted(path.name for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists())
FOR_PROGRAMMERS = {"TypeError", "ValueError", "AssertionError", "RuntimeError", "KeyError", "AttributeError"}


@cache
def nodes():
    trees = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree)]


def name_of(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def placeholders(pattern):
    return {name for _, name, _, _ in Formatter().parse(pattern) if name is not None}


def entry(code):
    area, _, key = code.partition(".")
    return reasons.entries(area).get(key) if area in AREAS else None


def is_bare_text(node):
    match node:
        case ast.JoinedStr() | ast.Constant(value=str()):
            return True
        case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
            return is_bare_text(one) or is_bare_text(other)
        case ast.Call():
            return name_of(node) in ("str", "join", "format")
    return False


@pytest.mark.parametrize("area", AREAS)
def test_every_entry_has_its_chinese_with_the_same_arguments(area):
    for key, texts in reasons.entries(area).items():
        assert texts.keys() == set(reasons.LANGUAGES), key
        assert placeholders(texts["zh"]) == placeholders(texts["en"]), key
        words = re.findall(r"\b[a-z]{2,} [a-z]{2,}\b", "".join(text for text, *_ in Formatter().parse(texts["en"])))
        assert not words or re.search("[一-鿿]", texts["zh"]), key


@pytest.mark.parametrize("area", sorted(set(AREAS) - {"word"}))
def test_every_entry_is_used(area):
    written = {node.value for _, node in nodes() if isinstance(node, ast.Constant)}
    assert [key for key in reasons.entries(area) if f"{area}.{key}" not in written] == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_reason_has_an_entry_with_its_arguments(folder):
    for path, node in nodes():
        if path.parts[0] == folder and isinstance(node, ast.Call) and name_of(node) == "Reason":
            place, given = f"{path}:{node.lineno}", {keyword.arg for keyword in node.keywords}
            assert not isinstance(node.args[0], ast.JoinedStr), f"{place}: write the code out"
            codes = [one.value for one in ast.walk(node.args[0]) if "." in str(getattr(one, "value", ""))[1:]]
            for code in (one for one in codes if isinstance(one, str) and re.fullmatch(r"\w+\.\w+", one)):
                assert entry(code), f"{place}: {code} is not in the catalogue"
                assert None in given or placeholders(entry(code)["en"]) <= given, f"{place}: {code} lacks an argument"


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_error_for_a_user_is_raised_with_bare_text(folder):
    raised = [(path, node.exc) for path, node in nodes() if isinstance(node, ast.Raise) and path.parts[0] == folder]
    calls = [
        (path, call) for path, call in raised if isinstance(call, ast.Call) and name_of(call) not in FOR_PROGRAMMERS
    ]
    assert [f"{path}:{call.lineno}" for path, call in calls if any(map(is_bare_text, call.args[-1:]))] == []
