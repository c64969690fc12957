"""Where in a file a value stands, judged from the file's type and the template's text before it.

A place is the names of the escapes to apply, in order. A member that begins with a line break is what the value's
line breaks become.
"""

import re
from collections.abc import Callable

Place = tuple[str, ...]
VALUE = "\0"
"""Stands for an earlier value in the text before. No rule can hold this character."""

_IN_TAG = r"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|=(?!\s*+["'])|[^>=])*+"""
_MARKUP = re.compile(
    rf"""<!--.*?(?:-->|(?P<comment>\Z)) | <!\[CDATA\[.*?(?:]]>|(?P<cdata>\Z))
      | <(?P<raw>script|style|title|textarea)\b{_IN_TAG}(?<!/)>(?P<inner>.*?)(?:</(?P=raw)|(?P<inside>\Z))
      | <[/?]?[a-z\0]{_IN_TAG}(?:>|(?:=\s*+(?P<quote>["'])(?P<value>.*))?(?P<tag>\Z)) | <(?P<name>\Z)""",
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
)
_LINKS = frozenset({"href", "xlink:href", "src", "action", "formaction", "poster", "data", "cite", "background"})
_COMMENT = r"/\*.*?(?:\*/|(?P<comment>\Z))"
_DOUBLE = r'"(?:\\.|[^"\\])*+(?:"|(?P<double>\\?\Z))'
_SINGLE = r"'[^']*+(?:'|(?P<single>\Z))"
_JSON = re.compile(_DOUBLE, re.DOTALL)
_SCRIPT = re.compile(
    rf"""{_COMMENT}|//[^\n]*+(?P<remark>\Z)?|(["'`])(?:\\.|(?!\3)[^\\])*+(?:\3|(?P<string>\\?\Z))"""
    r"|(?:[(,=:!&|?]|return)\s*+/(?![*/])(?:\\.|[^/\n])*+(?:/|(?P<pattern>\Z))",
    re.DOTALL,
)
_SQL = re.compile(rf"""{_COMMENT}|--[^\n]*+(?P<remark>\Z)?|{_SINGLE}|(["`]).*?(?:\4|(?P<name>\Z))""", re.DOTALL)
_TOML = re.compile(rf"#[^\n]*+(?P<remark>\Z)?|{_DOUBLE}|{_SINGLE}", re.DOTALL)
# A quote or a bracket means something only where a scalar begins.
_YAML = re.compile(
    r"(?<!\S)#[^\n]*+(?P<remark>\Z)?"
    r"|^(?P<margin> *+)[^\n#]*?(?<=[:-] )[|>][+\d-]* *+(?:\n(?:(?P=margin) [^\n]*+| *+(?=\n)))*+(?P<block>\Z)?"
    rf"""|(?:^ *+|[:-] ++)(?:{_DOUBLE}|{_SINGLE}|[\[{{]"""
    r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|[^\]}"']|[\]}](?= *[,\]}]))*+"""
    r"""(?:[\]}]|(?P<flow>\Z)|"(?P<flow_double>.*)|'(?P<flow_single>.*)))""",
    re.DOTALL | re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(.*?)(?:^\1 *\n|(?P<open>\Z))", re.DOTALL | re.MULTILINE)
_CODE = re.compile(
    r"^ *(```++|~~~++)[^\n]*+\n.*?(?:^ *\1|(?P<fence>\Z))|\\.|(`++)[^\n]*?(?:\3|(?P<code>\Z))", re.DOTALL | re.MULTILINE
)


def _last(pattern: re.Pattern[str], before: str) -> dict[str, str]:
    """The named groups of the token that the text ends in."""
    found = None
    for found in pattern.finditer(before):  # noqa: B007
        pass
    if found is None or found.end() < len(before):
        return {}
    return {"": found[0], **{name: text for name, text in found.groupdict().items() if text is not None}}


def _choose(pattern: re.Pattern[str], before: str, otherwise: str, /, **escapes: str) -> Place:
    inside = _last(pattern, before)
    return (next((escape for name, escape in escapes.items() if name in inside), otherwise),)


def _script(before: str) -> Place:
    return _choose(
        _SCRIPT, before, "script value", comment="comment", remark="comment", string="script string",
        pattern="script pattern",
    )  # fmt: skip


def _url(before: str) -> Place:
    if "?" in before:
        return ("url query",)
    return ("url path",) if re.sub(r"^\w*://[^/]*", "", before).strip(f"/ {VALUE}") else ("link",)


def _attribute(name: str, before: str) -> Place:
    if name.startswith("on") or before.lstrip().lower().startswith("javascript:"):
        return _script(before.replace("&quot;", '"'))
    return _url(before) if name in _LINKS else {"style": ("css",), "srcdoc": ("markup",)}.get(name, ())


def _markup(before: str, text: str = "markup", *, runs: bool = True) -> Place:
    """`runs` is whether a browser would run its scripts and follow its links."""
    inside = _last(_MARKUP, before)
    if "comment" in inside:
        return ("markup comment",)
    if "cdata" in inside:
        return ("cdata",)
    if "inside" in inside:
        raw = inside["raw"].lower() if runs else ""
        if raw == "script":
            return _script(inside["inner"])
        if raw == "style":
            return ("css",)
        return ("cdata",) if "cdata" in _last(_MARKUP, inside["inner"]) else ("markup",)
    if "tag" not in inside and "name" not in inside:
        return (text,)
    head = inside[""].removesuffix(inside.get("value", ""))[-200:]
    name = re.search(r"""([\w:-]+)\s*=\s*(["']|[^\s"']*)\Z""", head)
    inner = _attribute(name[1].lower(), inside.get("value", name[2])) if name and runs else ()
    return (*inner, "attribute" if "quote" in inside else "bare attribute")


def _line(before: str) -> str:
    return before[before.rfind("\n") + 1 :]


def _yaml(before: str) -> Place:
    if "block" in _last(_YAML, before):
        line = _line(before)
        return "yaml block", "\n" + " " * (len(line) - len(line.lstrip(" ")))
    return _choose(
        _YAML, before, "yaml scalar", remark="line", double="json string", single="yaml quoted", flow="yaml value",
        flow_double="json string", flow_single="yaml quoted",
    )  # fmt: skip


def _toml(before: str) -> Place:
    return _choose(_TOML, before, "toml value", remark="line", double="json string", single="toml literal")


def _markdown(before: str) -> Place:
    if front := _FRONT_MATTER.match(before):
        if front["open"] is not None:
            return (_yaml if front[1] == "---" else _toml)(front[2])
        before = before[front.end() :]
    line, code = _line(before), _last(_CODE, before)
    margin = re.sub("[^>]", " ", re.match(r"(?:[ >]|[-*+] |\d+\. )*", line)[0])  # type: ignore[index]
    if "fence" in code:
        return "markdown fence", f"\n{margin}"
    if "code" in code or line.lstrip().startswith(("```", "~~~")):
        return ("markdown code",)
    if link := re.search(r"(?:\]\( *<?|^ *\[[^\]]*\]: *|<(?=\Z|https?:))([^\s()<>]*)\Z", line):
        return *_url(link[1]), "markdown link"
    if (place := _markup(_CODE.sub("", before), "")) != ("",):
        return place
    if re.search(r'\]\([^)]* "[^"]*\Z', line[-500:]):
        return "line", "attribute"
    if "|" in line or line.lstrip().startswith("#") or line.rfind("[") > line.rfind("]"):
        return "markdown body", "line"
    return ("markdown body", f"\n{margin}") if margin else ("markdown body",)


def _cells(before: str) -> Place:
    if before.count('"') % 2 == 0:
        return ("cell",)
    return ("formula", "quoted cell") if before.rstrip(f" {VALUE}").endswith('"') else ("quoted cell",)


def _sql(before: str) -> Place:
    return _choose(_SQL, before, "sql value", comment="comment", remark="line", single="sql string", name="sql name")


PLACES: dict[str, Callable[[str], Place]] = {
    "html": lambda before: _markup(before, "html"),
    "svg": _markup,
    "xml": lambda before: _markup(before, runs=False),
    "json": lambda before: _choose(_JSON, before, "json value", double="json string"),
    "script": _script,
    "css": lambda _: ("css",),
    "csv": _cells,
    "tsv": _cells,
    "sql": _sql,
    "yaml": _yaml,
    "toml": _toml,
    "markdown": _markdown,
    "calendar": lambda _: ("calendar",),
    "lines": lambda _: ("line",),
    "text": lambda _: ("text",),
}
_ENDINGS = {
    "html": "html htm shtml",
    "svg": "svg xhtml",
    "xml": "xml rss atom rdf opml kml gpx xspf xsl plist nfo wxr",
    "json": "json jsonl ndjson geojson jsonld webmanifest",
    "script": "js mjs cjs ts",
    "tsv": "tsv tab",
    "yaml": "yaml yml",
    "markdown": "md markdown mdx",
    "calendar": "ics vcf",
    "lines": "m3u m3u8 pls ini conf cfg properties url",
    **{name: name for name in ("css", "csv", "sql", "toml")},
}


def file_type(name: str) -> str:
    """A key of PLACES."""
    ending = name.rpartition(".")[2].lower()
    return next((kind for kind, endings in _ENDINGS.items() if ending in endings.split()), "text")
