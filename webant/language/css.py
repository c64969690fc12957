"""CSS selectors, rewritten for Lexbor, which lacks `:scope` and `:contains()`.

Both become attribute selectors. Extraction sets those attributes on the tree before it searches.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from hashlib import md5

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from webant.language.faults import Invalid
from webant.reasons import Reason

MARK = "webant-mark-"
SCOPE_MARK = f"{MARK}scope"
_STRING = r"""\"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
_TOKEN = re.compile(rf"""\\.|{_STRING}|:contains\(\s*({_STRING}|[^()]*?)\s*\)|:scope\b|.""", re.DOTALL)
_IN_XPATH = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)
_PSEUDO_ELEMENT = re.compile(r"""::(?:(text)|attr\(\s*["']?([^()"'\s]+)["']?\s*\))$""")
_JQUERY = re.compile(r":(eq|gt|lt|first|last|even|odd|visible|hidden)(?![\w-])")
_DEEPEST = 8


@dataclass(frozen=True, slots=True)
class Css:
    query: str
    """For Lexbor."""
    branches: tuple[str, ...]
    """As written, without the pseudo-element, for XML documents."""
    contains: tuple[tuple[str, str], ...]
    """The attribute to set on each element that contains a text."""
    text: bool = False
    attribute: str | None = None
    scoped: bool = False
    """Whether the query refers to the scope itself."""
    reaches_siblings: bool = False


@lru_cache(maxsize=1024)
def compile_css(source: str) -> Css:
    if source.lstrip().startswith(("/", "./", "(")):
        raise Invalid(Reason("extraction.xpath_as_css"))
    branches, pseudo_elements = [], set()
    for branch in alternatives(source):
        pseudo = _PSEUDO_ELEMENT.search(branch)
        pseudo_elements.add(pseudo.groups() if pseudo else (None, None))
        branch = branch[: pseudo.start()] if pseudo else branch
        if pseudo and branch[-1:].isspace():
            # As in parsel, "p ::text" is the text of p and of everything inside it.
            branches += [branch.strip()] * bool(pseudo[1]) + [branch + "*"]
        elif pseudo and not branch:
            branches += [":scope", "*"]
        else:
            branches.append(f":scope {branch}" if branch.startswith((">", "+", "~")) else branch)
    if len(pseudo_elements) > 1:
        raise Invalid(Reason("extraction.css_endings"))
    text, attribute = pseudo_elements.pop()
    contains: dict[str, str] = {}

    def mark(token: re.Match[str]) -> str:
        if token[1] is None:
            return f"[{SCOPE_MARK}]" if token[0] == ":scope" else token[0]
        wanted = re.sub(r"\\(.)", r"\1", token[1][1:-1]) if token[1].startswith(("'", '"')) else token[1]
        name = MARK + md5(wanted.encode()).hexdigest()[:12]
        contains[name] = " ".join(wanted.split())
        return f"[{name}]"

    query = _TOKEN.sub(mark, ", ".join(branches))
    try:
        LexborHTMLParser("").css(query)
    except SelectolaxError:
        if jquery := _JQUERY.search(source):
            raise Invalid(Reason("extraction.jquery", jquery=jquery[0])) from None
        if ":lang(" in source:
            raise Invalid(Reason("extraction.css_lang")) from None
        raise Invalid(Reason("extraction.not_css")) from None
    siblings = any(re.match(r":scope\s*[+~]", branch) for branch in branches)
    return Css(query, tuple(branches), tuple(contains.items()), bool(text), attribute, SCOPE_MARK in query, siblings)


def alternatives(source: str, mark: str = ",") -> list[str]:
    """Split at the marks outside brackets and strings. XPath's mark is "|"."""
    branches, depth = [""], 0
    for token in (_TOKEN if mark == "," else _IN_XPATH).finditer(source):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth > _DEEPEST and mark == ",":
            raise Invalid(Reason("extraction.css_too_deep", deepest=_DEEPEST))
        if token[0] == mark and not depth:
            branches.append("")
        else:
            branches[-1] += token[0]
    if depth:
        raise Invalid(Reason("extraction.css_brackets"))
    return [branch.strip() for branch in branches]
