"""Which images illustrate an article."""

import re

from webant.extraction.article.outline import Box, Line, Outline
from webant.extraction.article.roles import Role
from webant.extraction.links import link_of

_SMALL = re.compile(r"(?:[0-2]?\d|3[0-2])(?:px)?")
_WIDE = re.compile(r"(?:[4-9]\d\d|\d{4})(?:px)?")
_DECORATION = re.compile(r"avatar|icon|logo|spacer|smil(?:ey|ie)", re.IGNORECASE)
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)\b", re.IGNORECASE)


def is_picture(box: Box) -> bool:
    """Whether this image speaks for an article being here: it is no icon, and leads to no other page."""
    address = box.link.attributes["href"] if box.link else None
    return not is_icon(box) and (not address or bool(_IMAGE_FILE.search(address)))


def pictures_among(boxes: list[Box], lines: list[Line], start: int, stop: int) -> list[Box]:
    """The images in `boxes` that go with these lines of text, from line `start` of the page up to line `stop`."""
    blocks = {line.block.index for line in lines}
    first, last = (lines[0].index, lines[-1].index) if lines else (stop, start)
    pictures = []
    for box in boxes:
        if box.tag != "img" or "1" in (box.attributes.get("width"), box.attributes.get("height")):
            continue
        block = box.block or box
        if is_picture(box) or (block.tag == "figure" and not is_icon(box)):
            wanted = start <= box.first <= stop
        elif is_icon(box) or block.stop > block.first:
            # A formula or a smiley goes with the words beside it, and so does the thumbnail of a link.
            wanted = block.index in blocks and first <= box.first <= last + 1
        else:
            wanted = start <= box.first <= last
        if wanted:
            pictures.append(box)
    return pictures


def lead_picture(outline: Outline, body: Box, roles: list[Role], headline: Line) -> Box | None:
    """The first picture between the headline and the body that is large or set as a figure."""
    for box in outline.boxes[headline.box.index : body.index]:
        if box.tag == "img" and is_picture(box):
            role, wide = roles[box.index], _WIDE.fullmatch(box.attributes.get("width") or "")
            if role is Role.CAPTION or (role is Role.PLAIN and wide):
                address = link_of(box.node)
                inside = (other for other in outline.boxes[body.index : body.end] if other.tag == "img")
                return None if any(link_of(other.node) == address for other in inside) else box
    return None


def is_icon(box: Box) -> bool:
    sides = (box.attributes.get(side) or "" for side in ("width", "height"))
    return any(map(_SMALL.fullmatch, sides)) or bool(_DECORATION.search(box.names))
