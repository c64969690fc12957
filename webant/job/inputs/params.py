"""The operator's values for a rule's params."""

import io
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from webant.errors import Mistake, nearest, quoted
from webant.language.faults import Fault
from webant.language.markup import decode
from webant.language.model import Rule
from webant.reasons import Reason

_LARGEST_FILE = 1_000_000
# As Windows copies one: in quotes, with single backslashes.
_WINDOWS_PATH = re.compile(r"""(["'])((?:(?:sqlite:///)?[A-Za-z]:\\|\\\\)[^\\"][^"]*?)\1(?:\s+#.*)?""")


def typed_params(rule: Rule, given: Mapping[str, str], file: str | None, also: Iterable[str] = ()) -> dict[str, str]:
    """What the operator gave, as arguments or in a file. Arguments win.

    An unknown argument is a Mistake. A file may serve several rules, so its other names are passed over.
    """
    known = [*(param.name for param in rule.params), *also]
    for name in given.keys() - known:
        close = [Reason("common.did_you_mean", word=meant)] if (meant := nearest(name, known)) else []
        listed = Reason("input.its_params", known=known) if known else Reason("input.no_params")
        remedy = Reason.joined([*close, listed], " ")
        raise Mistake(Reason("input.unknown_param", file=rule.file, name=name, remedy=remedy))
    in_file = read_params_file(Path(file)) if file else {}
    by_lower = {name.lower(): value for name, value in in_file.items()}
    typed = {name: in_file.get(name, by_lower[name.lower()]) for name in known if name.lower() in by_lower}
    for name, value in given.items():
        if not value.isprintable() and any("\ud800" <= letter <= "\udfff" for letter in value):
            raise Mistake(Reason("input.param_encoding", name=name))
    return typed | dict(given)


def refuse_missing(rule: Rule, typed: Mapping[str, str], among: Container[str] | None = None) -> None:
    missing = [param for param in rule.params if param.name not in typed and param.default is None]
    missing = [param for param in missing if among is None or param.name in among]
    if missing:
        raise Mistake(
            Reason.joined(
                Reason(
                    "input.secret_missing" if param.type in ("secret", "database") else "input.param_missing",
                    file=rule.file,
                    line=param.line,
                    name=param.name,
                )
                for param in missing
            )
        )


def read_params_file(path: Path) -> dict[str, str]:
    """A .env file. Nothing in it is expanded, so a value may hold $."""
    from dotenv.parser import parse_stream

    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise Mistake(Reason("input.params_unreadable", path=quoted(path), error=error.strerror)) from error
    if len(data) > _LARGEST_FILE:
        raise Mistake(Reason("input.params_too_large", path=path, largest_file=_LARGEST_FILE))
    faults: list[Fault] = []
    params: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(decode(data, faults).rstrip("\x1a"), newline=None)):
        written = binding.original.string
        line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            faults.append(Fault(line, Reason("input.not_name_value")))
        elif binding.key and binding.value is not None:
            typed = written.partition("=")[2].strip()
            as_typed = _WINDOWS_PATH.fullmatch(typed)
            value = as_typed[2] if as_typed else binding.value
            if not as_typed and typed.startswith('"') and re.search(r"(?<!\\)(?:\\\\)*\\[abfrtv]", typed):
                faults.append(Fault(line, Reason("input.backslash")))
            elif re.match(r"[^\"'#][^#]*\s#\S", typed):
                faults.append(Fault(line, Reason("input.hash_in_value")))
            elif params.setdefault(binding.key, value) != value:
                faults.append(Fault(line, Reason("input.two_values", key=binding.key)))
            elif binding.value[:1] in ("“", "‘") and binding.value[-1:] in ("”", "’"):
                faults.append(Fault(line, Reason("input.curly_quotes")))
    if faults:
        raise Mistake(
            Reason.joined(Reason("common.at_line", file=path, line=one.line, reason=one.message) for one in faults)
        )
    return params


def with_unstored(rule: Rule, stored: Mapping[str, str], given: Mapping[str, str], file: str | None) -> dict[str, str]:
    """A run's stored params, and those that it could not store: secrets, and databases with a password."""
    unstored = {*rule.params_of("secret"), *rule.params_of("database")} - stored.keys()
    for name in given.keys() - unstored:
        raise Mistake(Reason("input.only_secrets", name=name))
    found = typed_params(rule, given, file if unstored - given.keys() else None)
    return {**stored, **{name: found[name] for name in unstored & found.keys()}}
