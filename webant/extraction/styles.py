"""The addresses in a style sheet or a script, and the same text with others in their place."""

import re
from collections.abc import Callable
from typing import TypeAlias

Swap: TypeAlias = Callable[[str, str], str | None]
"""From an address as written and its role, which is link, style or file, to another address. None leaves it."""

_STRING = r""""(?:[^"\\\n]|\\[\s\S])*+"|'(?:[^'\\\n]|\\[\s\S])*+'"""
_TOKEN = re.compile(
    rf"""(?=[/@u"'i()\\;}}])(?:/\*[\s\S]*?(?:\*/|\Z)|\\.|(?P<at>@import|@namespace)
    |(?<![\w-])url\(\s*+(?P<url>{_STRING}|(?:[^\s"'()\\]|\\[\da-f]{{1,6}}\s?|\\.)*+)\s*+\)
    |(?P<string>{_STRING})|["'].*|(?P<set>image-set\()|[();}}])""",
    re.IGNORECASE | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([\da-fA-F]{1,6})\s?|\r?\n|(.))")
_IMPORT = re.compile(
    r"""((?:from|import)\s{0,9}\(?\s{0,9}["'])((?:\.{0,2}/|https?://)[^\s"'\\<>]{1,500}\.m?js(?:\?[\w=&.-]*)?)(?=["'])"""
)


def _unescaped(found: re.Match[str]) -> str:
    code = int(found[1] or "0", 16)
    return chr(code) if 0 < code < 0x110000 and not 0xD800 <= code < 0xE000 else found[2] or ""


def swap_in_style(text: str, swap: Swap) -> str:
    """Comments, other strings, and addresses of a part of the page itself, as url(#clip) is, stay."""
    rule = ""
    # How many brackets are open, counting from that of an image-set.
    depth = 0

    def swapped(token: re.Match[str]) -> str:
        nonlocal rule, depth
        kind, written = token.lastgroup, token[0]
        if kind == "at":
            rule = written.lower()
        elif kind == "set" or (depth and written in "()"):
            depth += -1 if written == ")" else 1
        elif written in ";}":
            rule, depth = "", 0
        elif rule != "@namespace" and (kind == "url" or (kind == "string" and (rule or depth == 1))):
            quote = token[kind][:1] if token[kind].startswith(('"', "'")) else ""
            address = _ESCAPE.sub(_unescaped, token[kind][1:-1] if quote else token[kind]).strip()
            role, rule = "style" if rule else "file", ""
            if address and not address.startswith("#") and (other := swap(address, role)) not in (None, address):
                safe = re.sub(r"""[\s"'()\\<]""", lambda sign: f"\\{ord(sign[0]):x} ", other or "")
                return f"url({quote}{safe}{quote})" if kind == "url" else quote + safe + quote
        return written

    return _TOKEN.sub(swapped, text)


def swap_in_script(text: str, swap: Swap) -> str:
    """Only the modules that it imports by a whole, quoted address."""

    def swapped(found: re.Match[str]) -> str:
        other = (swap(found[2], "file") or found[2]).replace("'", "%27").replace("\\", "%5C")
        return found[1] + ("" if other.startswith(("./", "../", "/", "http:", "https:")) else "./") + other

    return _IMPORT.sub(swapped, text) if "import" in text or "export" in text else text
