"""Reads jQuery's selectors."""

import re

from webant.authoring.importing.queries import Part, Query, Step, checked, joined, path_of, xpath_text
from webant.errors import quoted
from webant.language.css import compile_css
from webant.language.faults import Invalid
from webant.reasons import Reason

_DEEPEST = 6
_NAME = r"(?:\\[\da-fA-F]{1,6}\s?|\\.|[\w-]|[^\0-\xa0])++"
_STRING = r"""\"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
_TOKEN = re.compile(
    rf"""\s*+(?P<join>[>+~,])\s*+ | (?P<space>\s++) | (?P<tag>\*|{_NAME}) | (?P<sign>[.\#])(?P<name>{_NAME})
      | \[\s*+(?P<attribute>{_NAME})\s*+(?:(?P<test>[!~|^$*]?=)\s*+(?P<value>{_STRING}|[^\]]*+)\s*+(?P<case>[iI])?)?\]
      | :(?P<pseudo>[\w-]++)(?P<opens>\()?""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(rf"\\.|(?<=[(=\s])(?:{_STRING})|[()]", re.DOTALL)
_TESTS = {
    "=": "{a}={v}",
    "!=": "not({a}={v})",
    "*=": "contains({a}, {v})",
    "^=": "starts-with({a}, {v})",
    "$=": "substring({a}, string-length({a}) - string-length({v}) + 1)={v}",
    "~=": "contains(concat(' ', normalize-space({a}), ' '), concat(' ', {v}, ' '))",
    "|=": "starts-with(concat({a}, '-'), concat({v}, '-'))",
}
_PLACES = {"first": "1", "last": "last()", "even": "position() mod 2 = 1", "odd": "position() mod 2 = 0"}
_HIDDEN = '[hidden], [type=hidden], [style*="display:none"], [style*="display: none"]'
_SHORTHANDS = {
    "header": ":is(h1, h2, h3, h4, h5, h6)",
    "input": ":is(input, select, textarea, button)",
    "button": ":is(button, input[type=button])",
    "text": ":is(input[type=text], input:not([type]))",
    "submit": ":is(input[type=submit], button[type=submit], button:not([type]))",
    "reset": ":is(input[type=reset], button[type=reset])",
    "parent": ":not(:empty)",
    "selected": ":is(option[selected])",
    "hidden": f":is({_HIDDEN})",
    "visible": f":not({_HIDDEN})",
} | {kind: f":is(input[type={kind}])" for kind in ("checkbox", "radio", "password", "file", "image")}
ROUGH = re.compile(r":(visible|hidden|selected)(?![\w-])")
"""What a browser tells from the page as it shows, and a rule only from an element's own attributes."""


def read_query(source: str, *, is_in_element: bool = False) -> Query:
    """Raises Invalid. As in jQuery, every step of a query that is in an element must match inside that element."""
    if not source.strip():
        raise Invalid(Reason("import.no_selector"))
    return checked(Query(_chains(source, 0), is_in_element))


def plain_css(source: str) -> str | None:
    """For a whole page, where nothing but CSS will do."""
    try:
        css = read_query(source).css
    except Invalid:
        return None
    return None if css is None or compile_css(css).scoped else css


def _chains(source: str, depth: int) -> tuple[tuple[Step, ...], ...]:
    if depth > _DEEPEST:
        raise Invalid(Reason("import.brackets_too_deep", deepest=_DEEPEST))
    source, at, join = source.strip(), 0, " "
    chains: list[list[Step]] = [[]]
    while at < len(source):
        token, chain = _TOKEN.match(source, at), chains[-1]
        if token is None or (token["tag"] and not join) or (token["join"] and join.strip()):
            raise Invalid(Reason("import.selector_unreadable", source=quoted(source[at:])))
        at = token.end()
        if token["join"] or token["space"]:
            chains += [[]] * (token["join"] == ",")
            join = (token["join"] or " ").replace(",", " ")
            continue
        if token["tag"] in ("_parent_", "_parent") and not chain:
            chain.append(Step("", "*", ()))
        elif join:
            chain.append(Step(join, (token["tag"] or "*").lower(), ()))
        join, argument = "", ""
        if token["opens"]:
            argument, at = _argument(source, at)
        if not token["tag"]:
            part = _pseudo(token["pseudo"].lower(), argument, chain[-1].tag, depth) if token["pseudo"] else _test(token)
            chain[-1] = chain[-1]._replace(parts=(*chain[-1].parts, part))
    if join.strip() or not any(chains):
        raise Invalid(Reason("import.selector_ends"))
    return tuple(tuple(chain) for chain in chains if chain)


def _argument(source: str, start: int) -> tuple[str, int]:
    depth = 1
    for found in _BRACKET.finditer(source, start):
        depth += (found[0] == "(") - (found[0] == ")")
        if not depth:
            return source[start : found.start()].strip(), found.end()
    raise Invalid(Reason("import.open_bracket"))


def unescaped(text: str) -> str:
    """A name or value without its quotes and escapes."""

    def letter(escape: re.Match[str]) -> str:
        if not escape[1]:
            return escape[2]
        code = int(escape[1], 16)
        return chr(code) if code in (9, 10) or 32 <= code < 0xD800 or 0xFFFF < code < 0x110000 else "\ufffd"

    text = text[1:-1] if re.fullmatch(_STRING, text, re.DOTALL) else text.strip()
    return re.sub(r"\\(?:([\da-fA-F]{1,6})\s?|(.))", letter, text, flags=re.DOTALL)


def _css_text(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", "\\a ") + "'"


def _test(token: re.Match[str]) -> Part:
    if token["sign"]:
        name, is_id = unescaped(token["name"]), token["sign"] == "#"
        is_simple = re.fullmatch(r"-?[^\W\d][\w-]*", name)
        css = token["sign"] + name if is_simple else f"[{'id' if is_id else 'class~'}={_css_text(name)}]"
        return Part(css, f"@id={xpath_text(name)}" if is_id else f"has-class({xpath_text(name)})")
    name = unescaped(token["attribute"]).lower()
    at = f"@{name}" if re.fullmatch(r"[a-z_][a-z\d_-]*", name) else f"@*[name()={xpath_text(name)}]"
    if not token["test"]:
        return Part(f"[{token['attribute']}]", at)
    value = unescaped(token["value"])
    css = f"[{token['attribute']}{token['test'].lstrip('!')}{_css_text(value)}{' i' * bool(token['case'])}]"
    xpath = None if token["case"] else _TESTS[token["test"]].format(a=at, v=xpath_text(value))
    return Part(f":not({css})" if token["test"] == "!=" else css, xpath)


def _pseudo(name: str, argument: str, tag: str, depth: int) -> Part:
    if name in _PLACES:
        return Part(None, _PLACES[name], True)
    if name in ("eq", "nth", "gt", "lt"):
        if not re.fullmatch(r"[+-]?[0-9]{1,9}", argument := unescaped(argument)):
            raise Invalid(Reason("import.no_position", name=name))
        index = int(argument)
        place = str(index + 1) if index >= 0 else "last()" + f" - {-index - 1}" * (index < -1)
        return Part(None, {"gt": "position() > ", "lt": "position() < "}.get(name, "") + place, True)
    if name == "contains":
        text = " ".join(unescaped(argument).split())
        return Part(f":contains({_css_text(text)})", f"contains(normalize-space(), {xpath_text(text)})")
    if name in _SHORTHANDS:
        return _chains(_SHORTHANDS[name], 0)[0][0].parts[0]
    if name in ("has", "not", "is", "where"):
        return _nested(name, Query(_chains(unescaped(argument) if argument[:1] in "'\"" else argument, depth + 1)), tag)
    from parsel.csstranslator import HTMLTranslator

    css = f":{name}({argument})" if argument else f":{name}"
    try:
        compile_css(css)
    except Invalid:
        raise Invalid(Reason("import.unknown_css", css=quoted(css))) from None
    try:
        return Part(css, HTMLTranslator().css_to_xpath(tag + css, "self::"))
    except (SyntaxError, RuntimeError):
        return Part(css, None)


def _nested(name: str, inner: Query, tag: str) -> Part:
    css = inner.css and f":{name}({inner.css})"
    if name == "has":
        return Part(css, inner.xpath)
    tests: list[str | None] = []
    for step, *rest in inner.chains:
        if rest or step.join != " " or (any(part.is_place for part in step.parts) and step.tag not in ("*", tag)):
            return Part(css, None)
        if any(part.is_place for part in step.parts):
            place = step.parts[0].xpath or ""
            tests.append(None if step.parts[1:] else place if "position" in place else f"position() = {place}")
        else:
            path = path_of((step._replace(join=">"),))
            tests.append(path and "self::" + path.removeprefix("./"))
    test = joined(" or ", tests)
    is_place = any(part.is_place for chain in inner.chains for part in chain[0].parts)
    return Part(css, test and (f"not({test})" if name == "not" else test), is_place)
