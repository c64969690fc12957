"""Values as text and as JSON."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

import orjson

from webant.errors import Unreadable
from webant.reasons import Reason

# None, bool, int, float, Decimal, str, date, datetime, or lists and string-keyed dicts of those.
Value: TypeAlias = Any
Names: TypeAlias = Mapping[str, Value]
_TAG = "\0"
_READ_BACK: dict[str, Callable[[str], Value]] = {
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "bytes": lambda text: text.encode("latin-1"),
}
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def text_of(value: Value) -> str:
    """How a value prints: null as nothing, dates in ISO 8601, lists and objects as JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, date):
        return value.isoformat()
    return to_json(value).decode()


def is_empty(value: Value) -> bool:
    """Null, and text or a list with nothing in it. Zero and false are values."""
    return value is None or value == "" or value == []


def to_json(value: Value, *, sort: bool = False, indent: bool = False) -> bytes:
    """JSON as it is published: decimals are exact numbers, and dates are ISO 8601 text."""
    return _dumped(value, _exact, orjson.OPT_SORT_KEYS * sort | orjson.OPT_INDENT_2 * indent)


def from_json(data: bytes | str) -> Value:
    """The reverse of `to_json`, except that dates stay text."""
    return json.loads(data, parse_float=Decimal, parse_int=whole_number)


def whole_number(digits: str) -> int | Decimal:
    """A JSON integer. Those past 64 bits become decimals, which every writer here keeps exact."""
    if len(digits) < 19 or (len(digits) <= 20 and abs(int(digits)) < 2**63):
        return int(digits)
    return Decimal(digits)


def storable(value: Value) -> Value:
    """A computed value in a form that every store and target takes, or Unreadable. A span of time counts in days."""
    if isinstance(value, timedelta):
        days = Decimal(str(value / timedelta(days=1)))
        return int(days) if days == int(days) else days
    try:
        to_json(value)
    except TypeError as error:
        raise Unreadable(Reason("values.not_storable", error=error)) from error
    return value


def identity_of(key: Names) -> str:
    """A record's key as a JSON object, in which 1.50 and 1.5 are the same."""
    return to_json({name: one.normalize() if isinstance(one, Decimal) else one for name, one in key.items()}).decode()


def pack(value: Value) -> bytes:
    """JSON that `unpack` turns back into the same types, tuples as lists. Equal values give equal bytes."""
    return _dumped(value, _tagged, orjson.OPT_PASSTHROUGH_DATETIME)


def unpack(data: bytes) -> Value:
    return json.loads(data, object_hook=_untagged) if b"\\u0000" in data else orjson.loads(data)


def _dumped(value: Value, default: Callable[[Value], Value], option: int) -> bytes:
    """A copy, since orjson's own result holds on to a buffer of 4 kB however short it is."""
    return memoryview(orjson.dumps(value, default, option)).tobytes()


def _exact(value: object) -> orjson.Fragment:
    if isinstance(value, Decimal) and value.is_finite():
        return orjson.Fragment(format(value, "f"))
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _tagged(value: Value) -> Value:
    if isinstance(value, tuple):
        return list(value)
    return {_TAG: [type(value).__name__, value.decode("latin-1") if isinstance(value, bytes) else text_of(value)]}


def _untagged(value: dict[str, Value]) -> Value:
    match value.get(_TAG):
        case [str(kind), str(text)] if kind in _READ_BACK:
            with suppress(ValueError, ArithmeticError):
                return _READ_BACK[kind](text)
    return value
