"""The images in a field's HTML or Markdown, and the same text with other addresses for them."""

import html
import re
from collections.abc import Mapping

# Both are written by webant, so their form is known.
_IN_HTML = re.compile(r'(<img(?: [\w-]+="[^"]*")*? src=")([^"]+)|(<a(?: [\w-]+="[^"]*")*? href=")([^"]+)')
_TARGET = r"((?:[^\s()]|\([^\s()]*\))+)"
_CODE = r"```(?s:.*?)(?:```|\Z)|(?<!\\)`[^`\n]*`"
_IN_MARKDOWN = re.compile(rf"{_CODE}|(!\[[^\n]{{0,2000}}?\]\(){_TARGET}|(\]\(){_TARGET}")


def images_in(text: str, reading: str) -> list[str]:
    found = (_IN_HTML if reading == "html" else _IN_MARKDOWN).findall(text)
    addresses = (address for _, address, _, _ in found if address and not address.startswith("data:"))
    return [html.unescape(address) if reading == "html" else address for address in addresses]


def with_copies(text: str, reading: str, copies: Mapping[str, str]) -> str:
    """A link to one of the images, as around a thumbnail, leads to its copy too."""
    is_html = reading == "html"

    def swap(found: re.Match[str]) -> str:
        before, address = found[1] or found[3], found[2] or found[4] or ""
        copy = copies.get(html.unescape(address) if is_html else address)
        if copy is None:
            return found[0]
        return before + (html.escape(copy) if is_html else re.sub(r"[\s()<>]", lambda one: f"%{ord(one[0]):02X}", copy))

    return (_IN_HTML if is_html else _IN_MARKDOWN).sub(swap, text)
