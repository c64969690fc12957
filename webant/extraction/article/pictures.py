"""Which images illustrate an article."""

import re

from webant.extraction.article.outline import Box, Line

_SMALL = re.compile(r"(?:[0-2]?\d|3[0-2])(?:px)?")
_DECORATION = re.compile(r"avatar|icon|logo|spacer|smil(?:ey|ie)", re.IGNORECASE)
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)\b", re.IGNORECASE)


def is_picture(box: Box) -> bool:
    """Whether this image speaks for an article being here: it is no icon, and leads to no other page."""
    address = box.link.attributes["href"] if box.link else None
    return not _is_icon(box) and (not address or bool(_IMAGE_FILE.search(address)))


def pictures_among(boxes: list[Box], lines: list[Line], start: int, stop: int) -> list[Box]:
    """The images in `boxes` that go with these lines of text, from line `start` of the page up to line `stop`."""
    blocks = {line.block.index for line in lines}
    first, last = (lines[0].index, lines[-1].index) if lines else (stop, start)
    pictures = []
    for box in boxes:
        if box.tag != "img" or "1" in (box.attributes.get("width"), box.attributes.get("height")):
            continue
        block = box.block or box
        if is_picture(box):
            wanted = start <= box.first <= stop
        elif _is_icon(box) or block.stop > block.first:
            # A formula or a smiley goes with the words beside it, and so does the thumbnail of a link.
            wanted = block.index in blocks and first <= box.first <= last + 1
        else:
            wanted = start <= box.first <= last
        if wanted:
            pictures.append(box)
    return pictures


def _is_icon(box: Box) -> bool:
    sides = (box.attributes.get(side) or "" for side in ("width", "height"))
    return any(map(_SMALL.fullmatch, sides)) or bool(_DECORATION.search(box.names))
