"""What has been read from the job's downloaded PDFs and MP3s, kept so that an unchanged file is read once."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from webant import __version__
from webant.extraction.media import Media
from webant.job.policy.secrets import Seal
from webant.media.reader import MediaReader
from webant.values.codec import pack, unpack

FOLDER = ".media"


class KeptMetadata:
    """A copy is named by its MD5, so what is kept under that name stays true. The folder may be deleted."""

    def __init__(self, folder: Path, reader: MediaReader, encoding: str | None, *, has_text: bool) -> None:
        self._folder, self._reader, self._encoding, self._has_text = folder / FOLDER, reader, encoding, has_text
        self._recipe = [__version__, encoding, has_text]

    async def of(self, file: Path, kind: str, seal: Seal) -> Media:
        kept = self._folder / f"{file.name}.json"
        with suppress(OSError, ValueError, TypeError):
            recipe, found = unpack(kept.read_bytes())
            if recipe == self._recipe:
                return Media.from_data(found)
        media = await self._reader.read(file, kind, self._encoding, has_text=self._has_text)
        media = replace(media, values=seal.value(media.values), links=[])
        # One that gave nothing may have met a limit that it will not meet next time.
        with suppress(OSError):
            if media.values:
                self._folder.mkdir(exist_ok=True)
                kept.write_bytes(pack([self._recipe, media.as_data()]))
        return media
