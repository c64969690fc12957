"""A driver's typed options: the fields of the dataclass `Options` inside its class."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, NewType, Union, get_args, get_origin, get_type_hints

from webant.drivers.grants import Grants
from webant.errors import Mistake, Unreadable, quoted, suggestion
from webant.language.faults import Fault
from webant.language.model import Pair, Rule
from webant.reasons import Reason
from webant.values.codec import text_of

Secret = NewType("Secret", str)
"""Text in which a rule may use a secret param."""
Database = NewType("Database", str)
"""The URL in the database param that the option names. A `Path` is likewise the folder in a folder param."""

_TYPES: dict[object, str] = {
    str: "text", int: "integer", float: "number", bool: "true or false", Secret: "secret", Path: "folder",
    Database: "database",
}  # fmt: skip
_PARAM_TYPES = ("folder", "database")


class Option(NamedTuple):
    name: str
    type: str
    choices: tuple[str, ...]
    required: bool
    default: object
    help: str


def options_of(driver: Any) -> dict[str, Option]:
    """By the name that a rule uses, with - for _. Raises Mistake for a type that no rule could give."""
    if not hasattr(driver, "Options"):
        return {}
    hints = get_type_hints(driver.Options, include_extras=True)
    found = {}
    for field in dataclasses.fields(driver.Options):
        hint, *notes = (
            get_args(hints[field.name]) if get_origin(hints[field.name]) is Annotated else [hints[field.name]]
        )
        if get_origin(hint) in (Union, UnionType) and len(get_args(hint)) == 2 and NoneType in get_args(hint):
            hint = next(one for one in get_args(hint) if one is not NoneType)
        choices = get_args(hint) if get_origin(hint) is Literal else ()
        if hint not in _TYPES and not (choices and all(isinstance(one, str) for one in choices)):
            raise Mistake(Reason("driver.bad_option_type", name=field.name, driver=driver.__name__, type=hint))
        required = field.default is field.default_factory is dataclasses.MISSING
        default = None if field.default is dataclasses.MISSING else field.default
        name = field.name.replace("_", "-")
        found[name] = Option(name, _TYPES.get(hint, "choice"), choices, required, default, " ".join(map(str, notes)))
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_READERS: dict[str, Callable[[str], object]] = {
    "integer": int,
    "number": _finite,
    "true or false": lambda text: bool(("false", "true").index(text.strip().lower())),
}


def _typed(option: Option, text: str) -> object:
    if option.choices and text not in option.choices:
        raise Unreadable(
            Reason("driver.bad_option", name=option.name, text=quoted(text), remedy=suggestion(text, option.choices))
        )
    try:
        return _READERS.get(option.type, str)(text)
    except ValueError:
        wanted = {"integer": Reason("driver.write_integer"), "number": Reason("driver.write_number")}
        remedy = wanted.get(option.type, Reason("driver.write_boolean"))
        raise Unreadable(Reason("driver.bad_option", name=option.name, text=quoted(text), remedy=remedy)) from None


def check_options(driver: Any, given: Sequence[Pair], line: int, rule: Rule) -> Iterator[Fault]:
    """All that shows without the params' values. `line` is that of the element that names the driver."""
    known = options_of(driver)
    missing = {name for name, option in known.items() if option.required}
    seen: set[str] = set()
    for pair in given:
        name = pair.name.replace("_", "-")
        if (option := known.get(name)) is None:
            yield Fault(pair.line, Reason("driver.unknown_option", name=pair.name, remedy=suggestion(name, known)))
            continue
        if name in seen:
            yield Fault(pair.line, Reason("driver.option_twice", name=name))
        seen.add(name)
        if option.type in _PARAM_TYPES:
            if pair.value.source not in rule.params_of(option.type):
                yield Fault(pair.line, Reason("driver.not_a_param", source=quoted(pair.value.source), type=option.type))
        elif option.type != "secret" and (secrets := pair.value.names & rule.secrets):
            yield Fault(pair.line, Reason("driver.secret_in_option", secret=min(secrets), name=name))
        elif pair.value.is_literal:
            try:
                _typed(option, pair.value.source)
            except Unreadable as error:
                yield Fault(pair.line, Reason.of(error))
    for name in missing - seen:
        yield Fault(line, Reason("driver.option_missing", name=name))


def bind_options(driver: Any, given: Sequence[Pair], grants: Grants) -> Any:
    """The driver's Options from checked ones, or None if it has no such class. Raises Mistake for a param's value."""
    known, values = options_of(driver), {}
    if not known:
        return None
    for pair in given:
        option = known[pair.name.replace("_", "-")]
        value: object
        if option.type in _PARAM_TYPES:
            value = (grants.folders if option.type == "folder" else grants.databases)[pair.value.source]
        else:
            try:
                value = _typed(option, text_of(pair.value.value({**grants.names, **grants.secrets})))
            except Unreadable as error:
                reason = Reason("driver.option_unfilled", name=option.name) if option.type == "secret" else error
                raise Mistake(Reason("driver.on_line", line=pair.line, reason=reason)) from None
        values[option.name.replace("-", "_")] = value
    return driver.Options(**values)
