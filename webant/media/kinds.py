"""Tells what a file is by its content."""

import re
from pathlib import Path, PurePosixPath

from webant.media.frames import OTHER_AUDIO, SYNC, frames_in_a_row, tag_size

START = 8192
"""How much of a file is looked at."""
_PDF_FIRST = re.compile(rb"(?:\xef\xbb\xbf|[\s\0])*%PDF-\d")
_PDF_LATER = re.compile(rb"%PDF-\d\.\d\s*(?:%[^\r\n]*[\r\n]\s*)*\d+\s+\d+\s+obj")
_PAGE = re.compile(rb"<(?:!doctype|\?xml|html|head|body|pre|code|textarea|script|!--)|```", re.IGNORECASE)
_RIFF_MP3 = re.compile(rb"RIFF.{4}(?:RMP3|WAVE.{0,256}?fmt .\0\0\0\x55\0)", re.DOTALL)
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_UTF16 = (b"\xff\xfe", b"\xfe\xff")


def _extensions(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


_IMAGES = _extensions("jpg jpx png gif webp avif heic bmp ico tif jxr svg")
_HARMLESS = _IMAGES | _extensions(
    "psd cr2 xcf dwg dcm rtf ps epub doc xls ppt docx xlsx pptx odt ods odp zip tar rar 7z gz bz2 xz zst "
    "midi m4a ogg flac wav amr aac aiff mp4 m4v mkv webm mov avi wmv flv mpg 3gp woff woff2 ttf otf"
)
_ZIPPED = _extensions("docx xlsx pptx ppsx dotx xltx vsdx odt ods odp odg epub ofd xps kmz cbz pages numbers")
_COMPOUND = _extensions("doc xls ppt pps dot xlt vsd wps et dps")
_TEXTS = _extensions("csv tsv json srt vtt lrc ics vcf")


def kind_of(start: bytes) -> str | None:
    """Gives "pdf", "mp3" or None from a file's first bytes, of which it needs 4,096 unless the file is shorter."""
    start = start[:START]
    if size := tag_size(start):
        return None if OTHER_AUDIO.match(start, size) else "mp3"
    if _is_pdf(start):
        return "pdf"
    return "mp3" if _RIFF_MP3.match(start) or _is_bare_mp3(start) else None


def extension_of(path: Path, name: str) -> str:
    """An extension under which a web server may hold the file: nothing that it runs, or a browser runs script from.

    The content decides. `name` only chooses among harmless types that begin alike. The rest is ".txt" or ".bin".
    """
    with path.open("rb") as file:
        start = file.read(START)
    if kind := kind_of(start):
        return f".{kind}"
    named, found = PurePosixPath(name.strip()).suffix.lower(), _by_signature(start)
    if start.startswith(b"PK\3\4"):
        if found in _ZIPPED:
            return found
        return named if named in _ZIPPED else ".zip"
    if start.startswith(b"\xd0\xcf\x11\xe0") and named in _COMPOUND:
        return named
    # Some signatures are so short that a text may begin with one, such as "BM".
    if start and (start.startswith(_UTF16) or not _BINARY.search(start)) and found not in (".rtf", ".ps"):
        from webant.media.svg import is_harmless_svg

        if b"<" in start and is_harmless_svg(path):
            return ".svg"
        return named if named in _TEXTS else ".txt"
    return found if found in _HARMLESS else ".bin"


def is_image(extension: str) -> bool:
    """For a result of `extension_of`."""
    return extension in _IMAGES


def _by_signature(start: bytes) -> str:
    import filetype

    found = filetype.guess_extension(start) if start else None
    return ".png" if found == "apng" else f".{found}" if found else ""


def _is_pdf(start: bytes) -> bool:
    """After junk, such as a script's warning, the header must lead to an object and not be quoted or packed."""
    if b"%PDF-" not in start:
        return False
    if _PDF_FIRST.match(start):
        return True
    found = _PDF_LATER.search(start)
    if not found or _PAGE.search(start, 0, found.start()) or _by_signature(start) not in ("", ".pdf"):
        return False
    return found.start() <= 1024 or not start[found.start() :].isascii()


def _is_bare_mp3(start: bytes) -> bool:
    if b"\xff" not in start or start.startswith(_UTF16):
        return False
    count, to_the_end = frames_in_a_row(start, len(start) - len(start.lstrip(b"\0\t\r\n ")))
    if count >= 3 or (count == 2 and to_the_end):
        return True
    # A recording of a stream begins in the middle of a frame. Films and archives hold frames too.
    runs = (frames_in_a_row(start, found.start()) for found in SYNC.finditer(start, 0, 2048))
    return any(count >= 3 and to_the_end for count, to_the_end in runs) and _by_signature(start) in ("", ".mp3")
