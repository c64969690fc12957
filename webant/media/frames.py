"""The frames that MPEG audio is made of, and the header of the ID3 tag before them."""

import re
from functools import lru_cache
from typing import NamedTuple

SYNC = re.compile(rb"\xff(?=[\xe2-\xe5\xf2-\xf5\xfa-\xfd][\x10-\xeb])")
"""Where a frame of layer II or III may begin. Layer I is left out: its header is also the mark of UTF-16."""
OTHER_AUDIO = re.compile(rb"\0*(?:fLaC|OggS|MAC |wvpk|TTA1|ADIF|\xff[\xf0\xf1\xf8\xf9])|.{4}ftyp", re.DOTALL)
"""Formats that are also found behind an ID3 tag."""
_ID3 = re.compile(rb"ID3[\x02-\x04][^\xff].([\0-\x7f]{4})", re.DOTALL)
_KILOBITS_LAYER_2 = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
_KILOBITS_LAYER_3 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_KILOBITS_LOW_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


class Frame(NamedTuple):
    size: int
    seconds: float
    """The same for every frame of one recording."""


@lru_cache(maxsize=1024)
def frame_of(header: bytes) -> Frame | None:
    """The frame that begins with these three bytes."""
    if not SYNC.match(header) or (sampling := header[2] >> 2 & 3) == 3:
        return None
    halvings, layer_3 = {3: 0, 2: 1, 0: 2}[header[1] >> 3 & 3], header[1] & 2
    rate = (44100, 48000, 32000)[sampling] >> halvings
    kilobits = _KILOBITS_LOW_RATES if halvings else _KILOBITS_LAYER_3 if layer_3 else _KILOBITS_LAYER_2
    samples = 576 if halvings and layer_3 else 1152
    return Frame(samples * 125 * kilobits[(header[2] >> 4) - 1] // rate + (header[2] >> 1 & 1), samples / rate)


def frames_in_a_row(data: bytes, at: int) -> tuple[int, bool]:
    """How many frames of one recording follow each other from `at`, and whether they last to the end of `data`."""
    count, first = 0, frame_of(data[at : at + 3])
    while first and (frame := frame_of(data[at : at + 3])) and frame.seconds == first.seconds:
        count, at = count + 1, at + frame.size
    return count, at + 3 > len(data) or data.startswith((b"TAG", b"APETAGEX"), at)


def tag_size(start: bytes) -> int:
    """The bytes that an ID3v2 tag at the start claims, with its header. 0 without one."""
    found = _ID3.match(start)
    return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(found[1]))) if found else 0
