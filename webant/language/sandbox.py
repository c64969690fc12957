"""The Jinja environment that templates run in: a fixed set of filters, each paid for from a budget of steps."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from hashlib import md5
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment

from webant.errors import Unreadable
from webant.language import operations
from webant.language.escaping import ESCAPES
from webant.values.codec import Value, storable, text_of, to_json

STEPS = 500_000
"""An operation costs a step, and one more for each member of a list or 200 characters of text that it makes."""
RENDERING = "__rendering"

_JINJA_TEXT_FILTERS = ("capitalize", "lower", "upper", "title", "trim", "truncate", "striptags", "wordcount", "escape")
_JINJA_FILTERS = (
    *("abs", "first", "last", "list", "max", "min", "reverse", "sort", "sum", "unique"),
    *("map", "select", "reject", "selectattr", "rejectattr"),
)
_OWN_FILTERS: dict[str, Callable[..., Value]] = {
    "int": lambda value: int(operations.to_number(value)),
    "float": lambda value: Decimal(operations.to_number(value)),
    "round": operations.rounded,
    "string": text_of,
    "safe": lambda value: value,
    "join": operations.join,
    "replace": operations.replace,
    "format": operations.printf,
    "split": lambda value, separator=None: text_of(value).split(separator),
    "md5": lambda value: md5(text_of(value).encode()).hexdigest(),
    "base64": lambda value: b64encode(text_of(value).encode()).decode(),
    "@member": operations.member,
    "@cut": operations.cut,
    "@method": operations.call_method,
    "@calculate": operations.calculate,
    "@range": operations.count_up,
    "@days": operations.days,
    "@made": lambda value: value,
}
_FILTERS_OF_NULL: dict[str, Callable[..., Value]] = {
    "default": lambda value, otherwise="", empty=False: otherwise if value is None or (empty and not value) else value,
    "length": lambda value: 0 if value is None else len(value),
    "tojson": lambda value: to_json(value).decode(),
    "@compare": operations.compare,
    "@since": lambda value: date(1000, 1, 1) if value is None else value,
}
_TESTS = ("odd", "even", "none", "number", "string", "mapping", "sequence", "boolean", "true", "false", "divisibleby")
_COMPARING_TESTS = {
    "eq": "eq",
    "equalto": "eq",
    "ne": "ne",
    "lt": "lt",
    "le": "lteq",
    "gt": "gt",
    "ge": "gteq",
    "in": "in",
}


class NullInUrl(Exception):
    """A URL template needs a value that is null."""


@dataclass(slots=True)
class Rendering:
    """The state of one use of a template."""

    encoding: str
    is_url: bool
    steps: int = STEPS
    result: Value = None

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Unreadable(f"it takes over {STEPS:,} steps; simplify it")

    def paid(self, value: Value) -> Value:
        """Pay for a value by its size, and make a list of anything that only yields."""
        if isinstance(value, str):
            self.spend(1 + len(value) // 200)
            return str(value)
        self.spend(1)
        if isinstance(value, dict):
            return {name: self.paid(member) for name, member in value.items()}
        if isinstance(value, tuple):
            return tuple(self.paid(member) for member in value)
        value = operations.plain(value)
        if isinstance(value, Iterable) and not isinstance(value, Mapping | LoopContext):
            return [self.paid(member) for member in value]
        return value


class _Closed(SandboxedEnvironment):
    """Filters such as map(attribute=...) look members up through the environment."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        return operations.member(obj, argument)

    getattr = getitem  # type: ignore[assignment]


def _filter(function: Callable[..., Value], *, of_null: bool = False, pays: bool = True) -> Callable[..., Value]:
    @pass_context
    def apply(context: Context, value: Value, /, *arguments: Value, **named: Value) -> Value:
        rendering: Rendering = context[RENDERING]
        value = operations.plain(value)
        if value is None and not of_null:
            return None
        rendering.spend(1 + len(value) // 200 if isinstance(value, str | list) else 1)
        result = function(context, value, *map(operations.plain, arguments), **named)
        return rendering.paid(result) if pays else result

    return apply


def _own(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda _, *arguments, **named: function(*arguments, **named)


def _write(context: Context, value: Value, escape: str) -> str:
    rendering: Rendering = context[RENDERING]
    if value is None and rendering.is_url:
        raise NullInUrl
    return ESCAPES[escape](storable(value), rendering.encoding)


def _keep(context: Context, value: Value) -> str:
    context[RENDERING].result = value
    return ""


def _loop(context: Context, values: Value, cost: int) -> Iterator[Value]:
    for value in values or ():
        context[RENDERING].spend(cost)
        yield value


@cache
def environment() -> SandboxedEnvironment:
    stock = _Closed()

    def jinja(name: str, prepare: Callable[[Value], Value]) -> Callable[..., Value]:
        return lambda context, value, *arguments, **named: stock.call_filter(
            name, prepare(value), arguments, named, context
        )

    closed = _Closed(optimized=False, keep_trailing_newline=True)
    closed.globals = {}
    closed.filters = {
        **{name: _filter(jinja(name, text_of)) for name in _JINJA_TEXT_FILTERS},
        **{name: _filter(jinja(name, lambda value: value)) for name in _JINJA_FILTERS},
        **{name: _filter(_own(function), pays=name != "@member") for name, function in _OWN_FILTERS.items()},
        **{name: _filter(_own(function), of_null=True) for name, function in _FILTERS_OF_NULL.items()},
        "urlencode": _filter(lambda context, value: _write(context, value, "query").replace("+", "%20")),
        "@concat": _filter(
            lambda context, *parts: operations.join([_write(context, part, "none") for part in parts]), of_null=True
        ),
        "@write": _filter(_write, of_null=True),
        "@keep": _filter(_keep, of_null=True),
        "@loop": _filter(_loop, of_null=True, pays=False),
    }
    closed.filters["count"] = closed.filters["length"]
    closed.tests = {
        **{name: stock.tests[name] for name in _TESTS},
        **{
            name: lambda left, right, sign=sign: operations.compare(left, sign, right)
            for name, sign in _COMPARING_TESTS.items()
        },
        "defined": lambda value: operations.plain(value) is not None,
        "undefined": lambda value: operations.plain(value) is None,
    }
    return closed
