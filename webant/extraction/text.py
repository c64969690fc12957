"""A match as the text that a reader sees."""

import html
import re

from selectolax.lexbor import LexborNode

from webant.extraction.hidden import may_hide, without_hidden
from webant.extraction.nodes import Match, Snippet, Trees, XmlNode, as_markup
from webant.values.codec import text_of

# These work on Lexbor's own output, where "<" and ">" stand only for tags, outside comments and raw-text elements.
# That is several times as fast as walking the tree in Python.
_UNSEEN = re.compile(
    r"<!--.*?-->|<(script|style|template|noscript|iframe|noembed|noframes|title)(?: [^>]*)?>.*?</\1>", re.DOTALL
)
_BREAK = re.compile(
    r"</?(?:p|div|br|li|tr|h[1-6]|ul|ol|d[ltd]|table|caption|section|article|aside|header|footer|nav|main|hr|form"
    r"|blockquote|figure|figcaption|address|fieldset|legend|details|summary|center|option|hgroup|menu|dialog)"
    r"(?: [^>]*)?>"
)
_CODE = re.compile(r"<!--.*?-->|<(script|style|template)(?: [^>]*)?>.*?</\1>", re.DOTALL)
_LINE_END = re.compile(r"<br(?: [^>]*)?>")
_PRE = re.compile(r"<pre(?: [^>]*)?>((?:[^<]++|<(?!/pre>))*+)</pre>")
_TAG = re.compile(r"<[^>]*>")
_RAW_TEXT = frozenset({"script", "style", "pre", "textarea"})
_UNSEEN_INSIDE = frozenset({"template", "noscript", "iframe", "noembed", "noframes", "title"})


def collapse(text: str) -> str:
    return " ".join(text.split())


def visible_text(match: Match, trees: Trees, keeps_hidden: bool = False) -> str:
    """Without script, style or hidden parts, white space collapsed, and a line break between blocks.

    `pre` keeps its layout. The match is read even if it is hidden itself.
    """
    if isinstance(match, LexborNode):
        child = match.first_child
        if child is not None and child.next is None and child.is_text_node:
            text = child.text_content or ""
            return text.strip() if match.tag in _RAW_TEXT else " ".join(text.split())
        if match.tag in _UNSEEN_INSIDE:
            return _from_markup((match.html or "").partition(">")[2])
        markup = match.html or ""
        if may_hide(markup) and not keeps_hidden:
            markup = without_hidden(match).html or ""
        return _from_markup(markup)
    if isinstance(match, Snippet):
        if "<" in match:
            return visible_text(as_markup(match, trees), trees, keeps_hidden)
        return collapse(html.unescape(match))
    if isinstance(match, XmlNode):
        return collapse("".join(match.itertext()) if len(match) else match.text or "")
    return text_of(match)


def raw_text(match: Match, trees: Trees) -> str:
    """With the source's white space and its hidden parts, as scripts in a browser see it. Only `br` adds a line."""
    if isinstance(match, Snippet):
        match = as_markup(match, trees)
    if isinstance(match, LexborNode):
        if match.tag in ("script", "style"):
            return match.text().strip()
        markup = _CODE.sub("", match.html or "")
        return _unescape(_TAG.sub("", _LINE_END.sub("\n", markup)).replace("&nbsp;", "\xa0")).strip()
    return ("".join(match.itertext()) if isinstance(match, XmlNode) else text_of(match)).strip()


def _from_markup(markup: str) -> str:
    markup = _UNSEEN.sub("", markup)
    if "<pre" not in markup:
        return _unescape(_flowed(markup))
    pieces = _PRE.split(markup)
    pieces[::2] = map(_flowed, pieces[::2])
    pieces[1::2] = (_TAG.sub("", _BREAK.sub("\n", piece)).strip("\n").rstrip() for piece in pieces[1::2])
    return _unescape("\n".join(filter(None, pieces))).strip()


def _flowed(markup: str) -> str:
    # The parser has removed every NUL, which leaves it free to stand for a line break.
    text = _TAG.sub("", _BREAK.sub("\0", markup).replace("</td>", " ").replace("</th>", " ")).replace("&nbsp;", " ")
    text = " ".join(text.split()).strip("\0 ")
    return "\n".join(filter(None, map(str.strip, text.split("\0")))) if "\0" in text else text


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&nbsp;", " ").replace("&amp;", "&")
