"""From a rule file's bytes to a tree of elements that know their line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html.entities import name2codepoint
from xml.parsers import expat

from w3lib.encoding import html_to_unicode

from webant.language.faults import Fault
from webant.reasons import Reason

LARGEST_RULE = 1_000_000
DEEPEST_RULE = 40

_DECLARATION = re.compile(r"\A(\s*)<\?xml\b[^>]*>")
# A <meta charset> is about some other document. UTF-8 is tried first anyway, and editors leave its declaration in GBK.
_NOT_BINDING = re.compile(rb"""<meta|encoding\s*=\s*["']utf-?8""", re.IGNORECASE)
_SLIPS = re.compile(
    r"""<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)
      | (?P<tag><[A-Za-z][\w:-]*+(?:\s++[\w:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))++\s*+/?>)
      | &(?:(?:amp|lt|gt|quot|apos|\#\d+|\#x[\da-fA-F]+);|(?P<entity>\w{1,30};)|(?P<bare>))""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([\w:-]+)(\s*=\s*)("[^"]*"|'[^']*')""")


@dataclass(slots=True)
class Element:
    tag: str
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)
    text: str = ""
    lost: list[str] = field(default_factory=list)
    """What was taken out of it for a fault. Faults that may only follow from that are not reported."""
    text_lines: list[int] = field(default_factory=list)
    """The file's line for each line of `text`. A long start tag, a comment or &#10; makes the two counts differ."""

    def get(self, name: str) -> str | None:
        return self.attributes.get(name)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def walk(self) -> Iterator["Element"]:
        """It and all inside it, in the file's order."""
        yield self
        for child in self.children:
            yield from child.walk()


def line_in_file(text_lines: Sequence[int], line: int, otherwise: int) -> int:
    """For a line of an element's text, counted from 0."""
    return text_lines[min(line, len(text_lines) - 1)] if text_lines else otherwise


class _Refused(Exception):
    pass


def encoding_and_text(data: bytes) -> tuple[str, str]:
    """As a browser reads a file from a Chinese site: by its mark or declaration, else as UTF-8, else by its letters.

    That reads even one word of GBK. But other undeclared encodings are mostly taken for GBK where their bytes fit.
    """
    encoding, _ = html_to_unicode(None, _NOT_BINDING.sub(b"", data.lstrip()), url="http://rule.cn/")
    return html_to_unicode(f"charset={encoding}", data)


def decode(data: bytes, faults: list[Fault]) -> str:
    """The text of a file that a user saved. The first line with bytes that are no text is a fault."""
    encoding, text = encoding_and_text(data)
    if damage := re.search("[\ufffd\0]", text):
        faults.append(Fault(text.count("\n", 0, damage.start()) + 1, Reason("rule.not_text", encoding=encoding)))
    return text


def read_markup(source: bytes | str, faults: list[Fault]) -> Element | None:
    """The root element, or None if the XML is too broken to go on. Entities and DTDs are refused unread."""
    if len(source) > LARGEST_RULE:
        faults.append(Fault(1, Reason("rule.too_large", most=LARGEST_RULE)))
        return None
    text = decode(source, faults) if isinstance(source, bytes) else source.lstrip("\ufeff")
    if faults:
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    text = _DECLARATION.sub(lambda declaration: "\n" * declaration[0].count("\n"), text)
    return _parse(_mend(text, 1, faults), faults)


def _mend(text: str, first_line: int, faults: list[Fault]) -> str:
    """Report the slips that XML forbids and people make, and mend them so that the other faults are found too."""
    line, counted = first_line, 0

    def mend(slip: re.Match[str]) -> str:
        nonlocal line, counted
        line, counted = line + text.count("\n", counted, slip.start()), slip.start()
        if slip["tag"]:
            return "<" + _mend(_ATTRIBUTE.sub(escape_less_than, slip["tag"][1:]), line, faults)
        if slip["entity"]:
            code = name2codepoint.get(slip["entity"][:-1])
            remedy = Reason("rule.write_reference", number=code) if code else Reason("rule.write_amp")
            faults.append(Fault(line, Reason("rule.unknown_entity", entity=slip["entity"], remedy=remedy)))
            return f"&amp;{slip['entity']}"
        if slip["bare"] is not None:
            faults.append(Fault(line, Reason("rule.bare_ampersand")))
            return "&amp;"
        return slip[0]

    def escape_less_than(attribute: re.Match[str]) -> str:
        if "<" in attribute[3]:
            at = line + attribute.string.count("\n", 0, attribute.start())
            faults.append(Fault(at, Reason("rule.bare_less_than", attribute=attribute[1])))
        return attribute[0].replace("<", "&lt;")

    return _SLIPS.sub(mend, text)


def _parse(text: str, faults: list[Fault]) -> Element | None:
    parser = expat.ParserCreate()
    document = Element("", 0)
    stack = [document]
    texts: list[list[str]] = [[]]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > DEEPEST_RULE:
            raise _Refused(Reason("rule.too_deep", most=DEEPEST_RULE))
        element = Element(tag, parser.CurrentLineNumber, attributes)
        stack[-1].children.append(element)
        stack.append(element)
        texts.append([])

    def characters(data: str) -> None:
        # Unbuffered, each line break comes as a piece of its own.
        if not texts[-1] or texts[-1][-1] == "\n":
            stack[-1].text_lines.append(parser.CurrentLineNumber)
        texts[-1].append(data)

    def end(_: str) -> None:
        stack.pop().text = "".join(texts.pop())

    def doctype(*_: object) -> None:
        raise _Refused(Reason("rule.doctype"))

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = characters
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except _Refused as refusal:
        faults.append(Fault(parser.CurrentLineNumber, Reason.of(refusal)))
    except expat.ExpatError as error:
        faults.append(Fault(error.lineno, _explain(error, text.split("\n")[error.lineno - 1], stack[-1])))
    else:
        return document.children[0]
    return None


def _explain(error: expat.ExpatError, line: str, innermost: Element) -> Reason:
    reason = expat.ErrorString(error.code)
    if reason in (expat.errors.XML_ERROR_TAG_MISMATCH, expat.errors.XML_ERROR_NO_ELEMENTS):
        if not innermost.tag:
            return Reason("rule.no_xml")
        return Reason("rule.unclosed_element", tag=innermost.tag, line=innermost.line)
    if reason == expat.errors.XML_ERROR_DUPLICATE_ATTRIBUTE:
        return Reason("rule.repeated_attribute")
    if reason == expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
        return Reason("rule.after_end")
    letter = line[error.offset : error.offset + 1]
    if letter and letter in "“”‘’＂":
        return Reason("rule.typographic_quote", letter=letter)
    if letter.isspace() and not letter.isascii():
        return Reason("rule.special_space", column=error.offset + 1, letter=ord(letter))
    if not innermost.tag and not line.lstrip().startswith("<"):
        return Reason("rule.not_xml")
    return Reason("rule.malformed_xml", column=error.offset + 1, reason=reason)
