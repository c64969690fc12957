"""Which of two links the text between them is about."""

import re

_BOUNDARY = re.compile(r"\n|[.!?;](?=\s)|[。！？；|•·]")
_COMMA = re.compile(r"[,，、]")


def divide(text: str, *, leads: bool) -> tuple[str, str]:
    """The first link's share and the second's. With `leads`, the text so far has stood before its links."""
    ends = [found.end() for found in _BOUNDARY.finditer(text)]
    if text.rstrip().endswith((":", "：")):
        last = len(text.rstrip())
        cut = max((end for end in ends if end < last), default=0)
    elif ends:
        cut = ends[-1]
    elif leads:
        cut = comma.end() if (comma := _COMMA.search(text)) else 0
    else:
        cut = len(text)
    return text[:cut], text[cut:]
