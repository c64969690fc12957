"""From a tree of elements to the text of a rule, laid out as a person would."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

_WIDTH = 120
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TOGETHER = [{"about", "param"}, {"start", "boundary", "stop", "ignore", "limits", "header"}, {"publish", "expect"}]


@dataclass(slots=True)
class Draft:
    """An element to be written. An attribute that is None is left out, and `comment` stands above the element."""

    tag: str
    attributes: Mapping[str, str | None] = field(default_factory=dict)
    children: list["Draft"] = field(default_factory=list)
    text: str = ""
    comment: str = ""


def written(rule: Draft) -> str:
    return "".join(f"{line}\n" for line in _lines(rule, ""))


def attribute(value: str) -> str:
    """In its quotes. Characters that XML cannot hold are dropped."""
    text = _NOT_XML.sub("", value).replace("&", "&amp;").replace("<", "&lt;")
    text = text.translate({9: "&#9;", 10: "&#10;", 13: "&#13;"})
    return f"'{text}'" if '"' in text and "'" not in text else '"' + text.replace('"', "&quot;") + '"'


def literal(text: str) -> str:
    """A template that gives this very text."""
    return re.sub(r"\{(?=[{%#]|\Z)", "{{ '{' }}", text)


def _lines(draft: Draft, indent: str) -> Iterator[str]:
    if draft.comment:
        yield f"{indent}<!-- {re.sub('-(?=-)', '- ', ' '.join(_NOT_XML.sub('', draft.comment).split()))} -->"
    line = f"{indent}<{draft.tag}"
    for number, (name, value) in enumerate(one for one in draft.attributes.items() if one[1] is not None):
        pair = f" {name}={attribute(value or '')}"
        if number and len(line) + len(pair) > _WIDTH - 2:
            yield line
            line = indent + " " * (len(draft.tag) + 1)
        line += pair
    if not draft.children:
        yield f"{line}>{escape(_NOT_XML.sub('', draft.text))}</{draft.tag}>" if draft.text else f"{line}/>"
        return
    yield f"{line}>"
    for before, child in zip([None, *draft.children], draft.children, strict=False):
        if before and not indent and not any({before.tag, child.tag} <= tags for tags in _TOGETHER):
            yield ""
        yield from _lines(child, indent + "  ")
    yield f"{indent}</{draft.tag}>"
