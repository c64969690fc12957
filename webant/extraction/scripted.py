"""Whether a page is built by script, and where its scripts hold data that a rule could read without a browser."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from webant.errors import Unreadable
from webant.extraction.documents import Document
from webant.extraction.text import visible_text
from webant.language.writer import attribute
from webant.reasons import Reason
from webant.values.codec import Value
from webant.values.types import read_json

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,60}")
_JSON_TYPE = re.compile(r"(?:application|text)/(?:[a-z.-]{1,30}\+)?json")
_ASSIGNMENT = re.compile(
    r"""(?<![\w$])([A-Za-z_$][\w$]{0,60})(["']\])?\s{0,20}=\s{0,20}(?:(JSON\.parse\()(?=")|(?=\{\s{0,80}"|\[\s{0,80}[\[{"]))"""
)
_BUILDS = re.compile(
    r"\bfetch\(|XMLHttpRequest|\$\.(?:ajax|get|getJSON|post)\(|\baxios\b|\.innerHTML\s{0,9}\+?=|insertAdjacentHTML"
    r"|document\.write|\.append(?:Child)?\(|new Vue\(|createApp\(|ReactDOM"
)
_COUNTS_VISITS = re.compile(r"google-?analytics|googletagmanager|hm\.baidu\.com|cnzz\.com|51\.la|matomo|piwik")
_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root, [ng-view], [ui-view]"
_TEMPLATES = "[v-for], [v-cloak], [ng-repeat], [x-for], [ms-repeat]"
_HOLDERS = "tbody, table, ul[id], ol[id], main, div[id], section[id]"
_LITTLE_TEXT = 200
_SMALLEST_JSON = 20
_MOST_TRIED, _MOST_SHOWN, _MOST_KEYS = 200, 3, 6


@dataclass(frozen=True, slots=True)
class EmbeddedJson:
    """JSON in a script, which a field with this `css`, this `regex` and type="json" reads."""

    css: str
    regex: str | None
    size: int
    """In characters."""
    value: Value

    @property
    def field(self) -> str:
        regex = f" regex={attribute(self.regex)}" if self.regex else ""
        return f'<field name="_data" css={attribute(self.css)}{regex} type="json"/>'

    @property
    def outline(self) -> Reason:
        if isinstance(self.value, list):
            return Reason("extraction.json_list", count=len(self.value))
        keys = [key[:30] for key in list(self.value)[:_MOST_KEYS]]
        return Reason("extraction.json_keys", keys=keys + ["..."] * (len(self.value) > _MOST_KEYS))


@dataclass(frozen=True, slots=True)
class ScriptHint:
    sign: Reason | None
    """What shows that a script builds the page. None if it only has embedded JSON."""
    embedded: tuple[EmbeddedJson, ...]
    """The largest first."""

    @property
    def message(self) -> Reason:
        """Several lines. They hold text from the page."""
        lines = [Reason("extraction.built_by_script", sign=self.sign)] if self.sign else []
        if self.embedded:
            lines.append(Reason("extraction.embedded_json"))
            lines += [
                Reason("extraction.json_field", field=one.field, outline=one.outline)
                for one in self.embedded[:_MOST_SHOWN]
            ]
        if self.sign:
            lines.append(Reason("extraction.else_render" if self.embedded else "extraction.render"))
        return Reason.joined(lines)


def script_hint(document: Document) -> ScriptHint | None:
    """For a page that gave nothing. None if it is not HTML, or if scripts seem to play no part in its content."""
    root = document.root
    if not isinstance(root, LexborNode):
        return None
    embedded = embedded_json(document)
    sign = _sign(root, document)
    return ScriptHint(sign, embedded) if sign or embedded else None


def embedded_json(document: Document) -> tuple[EmbeddedJson, ...]:
    """The objects and lists in an HTML page's scripts, the largest first."""
    root = document.root
    found: dict[tuple[str, str | None], EmbeddedJson] = {}
    for script in root.css("script:not([src])")[:_MOST_TRIED] if isinstance(root, LexborNode) else ():
        for one in _whole(script, root) if _is_data(script) else _assigned(script.text()):
            if one.size >= _SMALLEST_JSON and one.value and isinstance(one.value, dict | list):
                found.setdefault((one.css, one.regex), one)
    return tuple(sorted(found.values(), key=lambda one: -one.size))


def _is_data(script: LexborNode) -> bool:
    return _JSON_TYPE.fullmatch(script.attrs.sget("type").lower()) is not None


def _whole(script: LexborNode, root: LexborNode) -> Iterator[EmbeddedJson]:
    name, text = script.attrs.sget("id"), script.text()
    css = f"script#{name}" if _PLAIN_NAME.fullmatch(name) else f"script[type='{script.attrs.sget('type')}']"
    first = root.css_first(css)
    with suppress(Unreadable):
        value = read_json(text)
        if first is not None and first.mem_id == script.mem_id:
            yield EmbeddedJson(css, None, len(text), value)
        elif first is not None:
            # A word that the scripts before it lack tells it from them.
            alike = root.css(css)
            before = "".join(one.text() for one in alike[: [node.mem_id for node in alike].index(script.mem_id)])
            words = re.findall(r'"(\w{3,40})"', text[:5000])
            for word in [word for word in words if word not in before][:1]:
                yield EmbeddedJson(f"{css}:contains('{word}')", None, len(text), value)


def _assigned(text: str) -> Iterator[EmbeddedJson]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_TRIED):
        if (found := _ASSIGNMENT.search(text, end)) is None:
            return
        start = end = found.end()
        with suppress(ValueError, RecursionError):
            raw, end = decoder.raw_decode(text, start)
            value = read_json(raw if found[3] else text[start:end])
            name = re.escape(found[1] + (found[2] or ""))
            lead = rf"{name}\s*=\s*" if found[1].startswith(("_", "$")) else rf"\b{name}\s*=\s*"
            capture = r'JSON\.parse\(("(?:[^"\\]++|\\.)*+")' if found[3] else _capture(text, start, end)
            yield EmbeddedJson("script", lead + capture, end - start, value)


def _capture(text: str, start: int, end: int) -> str:
    """The plainest pattern that takes the JSON at this place and no more."""
    opens, closes = text[start], text[end - 1]
    if closes not in text[end:]:
        return rf"(\{opens}.*\{closes})"
    if text.find(f"{closes};", start) == end - 1:
        return rf"(\{opens}.*?\{closes});"
    return rf'(\{opens}(?:[^\{opens}\{closes}"]++|"(?:[^"\\]++|\\.)*+"|(?1))*+\{closes})'


def _sign(root: LexborNode, document: Document) -> Reason | None:
    scripts = [
        (script.attrs.sget("src"), script.text())
        for script in root.css("script")
        if not (_is_data(script) or _COUNTS_VISITS.search(script.html or ""))
    ]
    if not any(src or text.strip() for src, text in scripts):
        return None
    for mount in root.css(_MOUNTS)[:_MOST_SHOWN]:
        if len(visible_text(mount, document.trees, keeps_hidden=True)) < _SMALLEST_JSON:
            name = mount.attrs.sget("id")
            return Reason(
                "extraction.empty_element", element=f"#{name}" if _PLAIN_NAME.fullmatch(name) else f"<{mount.tag}>"
            )
    if root.css_first(_TEMPLATES):
        return Reason("extraction.unfilled_templates")
    body = root.css_first("body")
    if body is None or len(visible_text(body, document.trees, keeps_hidden=True)) < _LITTLE_TEXT:
        builds = any(src or _BUILDS.search(text) for src, text in scripts)
        return Reason("extraction.hardly_any_text") if builds else None
    code = "\n".join(text for _, text in scripts if _BUILDS.search(text))
    for holder in [one for one in root.css(_HOLDERS) if one.child is None or one.child.next is None][:_MOST_TRIED]:
        name = holder.attrs.sget("id")
        is_named = bool(_PLAIN_NAME.fullmatch(name)) and re.search(rf"""["'#]{name}["' ]""", code)
        if (is_named or holder.tag in ("tbody", "main")) and len(holder.text(strip=True)) < _SMALLEST_JSON:
            return Reason("extraction.empty_element", element=f"#{name}" if is_named else f"<{holder.tag}>")
    return None
