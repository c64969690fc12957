"""What a document of the mirror refers to, and its bytes with other addresses for those."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding, read_bom

from webant.extraction.address_rewriter import swap_in_page
from webant.extraction.documents import Document, is_markup
from webant.extraction.styles import swap_in_script, swap_in_style
from webant.values import urls
from webant.values.codec import Value

PAGES = ("html", "xhtml")
_IS_A_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+)?<(?:!doctype\s+html|html|head|body)", re.IGNORECASE
)
_CHARSET_RULE = re.compile(rb'@charset "([\w-]+)";')
_PROLOGUE = re.compile(
    rb"(?:\s++|<\?[^>]*+>|<!--.*?-->|<!doctype[^>]*+>|<html\b[^>]*+>)*+(?:<head\b[^>]*+>)?", re.IGNORECASE | re.DOTALL
)
_NOT_LIKE_ASCII = ("utf-16", "utf-32", "iso2022", "hz")
_CODECS = {"gbk": "gb18030", "replacement": "cp1252", "x-user-defined": "cp1252"}
_LABELS = {
    "mac-cyrillic": "x-mac-cyrillic",
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "big5hkscs": "big5",
    "cp874": "windows-874",
    "mac-roman": "mac",
}
"""Where browsers do not know Python's name."""

Place = Callable[[str, str], str | None]
"""From a URL and its role to the address of its copy, if it has one."""


class Outline(NamedTuple):
    """`kind` is html, xhtml, css or js. It is empty for a document that holds no address and is copied as it is."""

    kind: str
    encoding: str
    is_labelled: bool
    """Whether it would be misread without the server's word for its encoding."""
    base: str
    roles: dict[str, str]
    """Of each URL that it refers to: link, style or file."""


def mirror_note(document: Document) -> Value:
    url, content_type = document.url, document.headers.get("content-type", "")
    if url.startswith(urls.SOURCE):
        return None
    kind = "" if document.media else kind_of(url, content_type, document.body)
    if kind in PAGES:
        is_labelled = bool(http_content_type_encoding(content_type)) or not document.body.isascii()
        base = document.base if isinstance(document.root, LexborNode) else url
        return _with_roles(Outline(kind, document.encoding, is_labelled, base, {}), document.body)
    return outline_of(url, content_type, document.body, kind)


def kind_of(url: str, content_type: str, body: bytes) -> str:
    label, path = content_type.partition(";")[0].strip().lower(), urls.split(url)[1].lower()
    if label == "application/xhtml+xml":
        return "xhtml"
    is_vague = label in ("", "application/octet-stream", "text/html")
    if is_vague and _IS_A_PAGE.match(body):
        return "html"
    is_data = path.endswith((".svg", ".json", ".xml", ".txt", ".csv"))
    if label == "text/html" and not is_data and is_markup(body):
        return "html"
    if label == "text/css" or path.endswith(".css"):
        return "css"
    if "javascript" in label or path.endswith((".js", ".mjs")):
        return "js"
    return "html" if label == "text/html" and not is_data else ""


def outline_of(url: str, content_type: str, body: bytes, kind: str) -> Outline:
    """For anything but a page."""
    stated = http_content_type_encoding(content_type)
    if kind == "css":
        own = _CHARSET_RULE.match(body)
        encoding = html_to_unicode(f"charset={stated or (own[1].decode() if own else 'utf-8')}", body)[0]
        return _with_roles(Outline(kind, encoding, bool(stated) and not body.isascii(), url, {}), body)
    outline = _with_roles(Outline(kind, "utf-8", False, url, {}), body)
    return outline if outline.roles else outline._replace(kind="")


def _with_roles(outline: Outline, body: bytes) -> Outline:
    def note(url: str, role: str) -> None:
        if outline.roles.get(url, "link") == "link":
            outline.roles[url] = role

    rewritten(outline, body, note)
    return outline


def _codec(encoding: str) -> str:
    return _CODECS.get(encoding) or codecs.lookup(encoding).name


def rewritten(outline: Outline, body: bytes, place: Place) -> bytes:
    """An address that has no copy becomes absolute. The result says its own encoding."""
    encoding, is_local = _codec(outline.encoding), outline.base.startswith(urls.FILE)

    @cache
    def swap(address: str, role: str) -> str | None:
        address, mark, fragment = address.strip().partition("#")
        if mark:
            other = swap(address, role)
            return other and other + mark + fragment
        whole = None
        with suppress(UnicodeError):
            whole = urls.resolve(outline.base, address, outline.encoding)
        url = urls.fetchable(whole, from_file=is_local)
        return url and (place(url, role) or whole)

    if outline.kind and encoding.startswith(_NOT_LIKE_ASCII):
        text = body.decode(encoding, "replace").removeprefix("\ufeff")
        body, encoding = re.sub(r"\A<\?xml[^>]*>", "", text).encode("utf-8-sig"), "utf-8"
    label = _LABELS.get(encoding, encoding.replace("_", "-").replace("iso8", "iso-8")).encode()
    needs_label = outline.is_labelled and read_bom(body)[0] is None
    if outline.kind in PAGES:
        declared = html_body_declared_encoding(body[:1024])
        is_declared = declared and _codec(declared) == encoding and b"charset" in body[:1024].lower()
        needs_label = needs_label and outline.kind == "html" and not is_declared
        body = swap_in_page(body, encoding, swap, drops_charset=needs_label)
        head = prologue.end() if (prologue := _PROLOGUE.match(body)) else 0
        return b'%s<meta charset="%s">%s' % (body[:head], label, body[head:]) if needs_label else body
    if not outline.kind:
        return body
    text = body.decode(encoding, "surrogateescape")
    body = (swap_in_style if outline.kind == "css" else swap_in_script)(text, swap).encode(encoding, "surrogateescape")
    return b'@charset "%s";%s' % (label, _CHARSET_RULE.sub(b"", body, 1)) if needs_label else body
