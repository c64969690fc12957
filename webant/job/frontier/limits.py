"""The limits of a run or a host, by their names in the rule."""

from webant.reasons import Reason

_CODES = {"pages": "limit.pages", "bytes": "limit.bytes", "errors": "limit.errors", "seconds": "limit.seconds"}


def limit_reason(name: str) -> Reason:
    return Reason(_CODES[name])
