"""The name of a rule, which is that of its file and of its job folder once it is installed."""

import re

from webant.errors import Mistake, quoted
from webant.language.file_names import safe_part
from webant.language.markup import decode
from webant.reasons import Reason

_ROOT = re.compile(
    r"""(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?]\s*+)?>)*+<rule(?![\w.:-])
        (?:(?:\s++(?!name\b)[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s++name\s*+=\s*+(?P<q>["'])(?P<name>.*?)(?P=q))?""",
    re.DOTALL | re.VERBOSE,
)


class NameTaken(Mistake):
    """Another name would do."""


def name_in(source: bytes) -> str | None:
    """None if this is no rule, and empty if it has no name. It need not be sound."""
    root = _ROOT.match(decode(source, []))
    return root and (root["name"] or "")


def check_name(name: str) -> None:
    # NAME.xml is also a way to ask for the rule NAME.
    if (
        not re.fullmatch(r"\w[\w.-]{0,99}", name)
        or safe_part(name) != name
        or name.lower().endswith((".xml", ".pages"))
    ):
        raise Mistake(Reason("sharing.unfit_name", name=quoted(name)))


def renamed(source: bytes, name: str) -> bytes:
    """A sound rule under another name, in UTF-8, and otherwise as it was."""
    text = decode(source, [])
    root = _ROOT.match(text)
    if not (root and root["name"]):
        raise Mistake(Reason("sharing.cannot_rename", name=name))
    text = text[: root.start("name")] + name + text[root.end("name") :]
    return re.sub(r"""\A(\s*<\?xml[^>]*encoding\s*=\s*["'])[^"']*""", r"\1utf-8", text).encode()
