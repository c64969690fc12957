"""The tags and duration of an MP3."""

import io
from contextlib import suppress
from datetime import date
from typing import Any, BinaryIO

from mutagen import MutagenError
from mutagen.apev2 import APETextValue, APEv2
from mutagen.id3 import ID3, Encoding, ID3NoHeaderError
from mutagen.mp3 import BitrateMode, MPEGInfo
from mutagen.wave import WAVE

from webant.errors import Unreadable
from webant.extraction.media import Media
from webant.media.frames import OTHER_AUDIO, SYNC, frame_of, frames_in_a_row, tag_size
from webant.media.labels import decoded, language_of, one_line
from webant.reasons import Reason
from webant.values.codec import Value

_FRAMES = {
    "title": ("TIT2",),
    "artist": ("TPE1", "TPE2"),
    "album": ("TALB",),
    "genre": ("TCON",),
    "author": ("TEXT",),
    "language": ("TLAN",),
    "date": ("TDRC", "TDRL"),
}
_SEARCHED = 2**16


def read_mp3(file: BinaryIO, encoding: str | None) -> Media:
    """ID3v2 comes before ID3v1, and that before APE. Several artists or genres are joined by commas."""
    audio = tag_size(file.read(10))
    file.seek(audio)
    if OTHER_AUDIO.match(file.read(16)):
        return Media("other")
    faults = []
    try:
        frames = _id3(file, audio)
    except MutagenError:
        frames = {}
        faults.append(Reason("media.tags_corrupt"))
    values = _ape(file)
    undecoded: dict[str, Unreadable] = {}
    for name, keys in _FRAMES.items():
        try:
            texts = (_text(frames[key], encoding) for key in keys if key in frames)
            if text := next(filter(None, texts), None):
                values[name] = text
        except Unreadable as error:
            if name not in values:
                undecoded[name] = error
    if undecoded:
        faults.append(Reason("media.tags_undecoded", tags=list(undecoded), reason=next(iter(undecoded.values()))))
    values["language"] = language_of(values.get("language", ""))
    values["date"] = _day(values.get("date", ""))
    values["duration"] = _duration(file)
    if values["duration"] is None:
        faults.append(Reason("media.no_sound"))
    known = {name: value for name, value in values.items() if value not in (None, "")}
    return Media("mp3", known, [], Reason.joined(faults, "; ") or None)


def _id3(file: BinaryIO, size: int) -> dict[str, Any]:
    cut_short = size > file.seek(0, io.SEEK_END)
    file.seek(0)
    if cut_short:
        data = file.read()
        # The frame that was cut is the one that changes when a little more is cut.
        longer, shorter = _remains(data), _remains(data[:-2])
        return {key: frame for key, frame in longer.items() if shorter.get(key) == frame}
    if file.read(4) == b"RIFF":
        file.seek(0)
        with suppress(MutagenError):
            if tags := WAVE(file).tags:
                return dict(tags)
    file.seek(0)
    try:
        return dict(ID3(file))
    except ID3NoHeaderError:
        return {}


def _remains(data: bytes) -> dict[str, Any]:
    size = bytes(max(len(data) - 10, 0) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return dict(ID3(io.BytesIO(data[:6] + size + data[10:]), load_v1=False))


def _ape(file: BinaryIO) -> dict[str, Value]:
    file.seek(0)
    try:
        tags = APEv2(file)
    except MutagenError:
        return {}
    return {name: _joined(list(tags[name])) for name in _FRAMES if isinstance(tags.get(name), APETextValue)}


def _text(frame: Any, encoding: str | None) -> str:
    texts = [str(text) for text in frame.text]
    if frame.encoding == Encoding.LATIN1:
        raws = [text.encode("latin-1", "replace") for text in texts]
        texts = [decoded(raw, raw.decode("cp1252", "replace"), encoding) for raw in raws]
    return _joined(texts)


def _joined(texts: list[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, map(one_line, texts))))


def _day(text: str) -> date | None:
    """A year alone is no date."""
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        return None


def _duration(file: BinaryIO) -> int | None:
    try:
        info: Any = MPEGInfo(file)
    except MutagenError:
        return None
    if info.bitrate_mode != BitrateMode.UNKNOWN and info.length > 0:
        return int(info.length + 0.5)
    # Without a header that counts the frames, mutagen takes the first one's bit rate for that of them all.
    seconds = _counted(file, info.frame_offset)
    return int(seconds + 0.5) if seconds else None


def _counted(file: BinaryIO, at: int) -> float:
    """The seconds in all frames from `at`. Damage between them is passed over."""
    seconds, in_step = 0.0, False
    while True:
        file.seek(at)
        if in_step and (frame := frame_of(file.read(3))):
            seconds, at = seconds + frame.seconds, at + frame.size
            continue
        file.seek(at)
        if not (data := file.read(_SEARCHED + 8192)):
            return seconds
        starts = (found.start() for found in SYNC.finditer(data, 0, _SEARCHED + 2))
        start = next((start for start in starts if frames_in_a_row(data, start)[0] >= 3), None)
        in_step = start is not None
        at += _SEARCHED if start is None else start
