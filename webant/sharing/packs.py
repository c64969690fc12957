"""A pack: one zip file with a rule and its saved pages. It is read in memory, and never unpacked by its own names."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from webant.errors import Mistake, quoted
from webant.language.file_names import folded
from webant.language.markup import encoding_and_text
from webant.reasons import Reason
from webant.sharing.trees import LARGEST, Bundle, Tree, is_litter, is_plain

MOST_ENTRIES = 5000
HIGHEST_RATIO = 200
_ANY_RATIO_UP_TO = 10_000_000
_SIGN = b"webant pack"
_UNIX = 3
_NAMED_IN_UTF8 = 0x800


def pack(name: str, bundle: Bundle) -> bytes:
    """The same bytes on any machine at any time. So nothing is compressed: that depends on the version of zlib."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = _SIGN
        for path, data in bundle.files(name).items():
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, data)
    if packed.tell() > LARGEST:
        raise Mistake(Reason("sharing.too_large_to_pack", largest=LARGEST))
    return packed.getvalue()


def is_own_pack(data: bytes) -> bool:
    """Whether `pack` has made it."""
    return data.endswith(_SIGN)


def pack_tree(data: bytes, name: str) -> Tree:
    """Raises Mistake for the whole pack if any entry is past a limit, or could harm whoever unpacks it."""
    if len(data) > LARGEST:
        raise Mistake(Reason("sharing.pack_too_large", name=name, largest=LARGEST))
    # Counted by their marks, since zipfile would first make an object of each.
    if data.count(b"PK\1\2") > MOST_ENTRIES:
        raise Mistake(Reason("sharing.pack_too_many_files", name=name, most_entries=MOST_ENTRIES))
    with _explained(name):
        archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > LARGEST:
        raise Mistake(Reason("sharing.unpacks_too_large", name=name, unpacked=unpacked, largest=LARGEST))
    if unpacked > max(_ANY_RATIO_UP_TO, HIGHEST_RATIO * len(data)):
        raise Mistake(Reason("sharing.pack_too_compressed", name=name, highest_ratio=HIGHEST_RATIO))
    entries: dict[str, zipfile.ZipInfo] = {}
    taken: set[str] = set()
    for entry, written in _names(archive.infolist()).items():
        path, problem = _path_of(entry, written)
        if path and folded(path) in taken:
            problem = Reason("sharing.entry_repeated")
        if problem:
            raise Mistake(Reason("sharing.pack_refused", name=name, entry=quoted(written), problem=problem))
        if path:
            entries[path] = entry
            taken.add(folded(path))

    def read(paths: Sequence[str]) -> list[bytes]:
        contents = []
        with _explained(name):
            for entry in map(entries.__getitem__, paths):
                with archive.open(entry) as file:
                    # Without a size, all is unpacked at once before a size that lies is noticed.
                    contents.append(file.read(entry.file_size + 1))
        return contents

    return Tree(name, {path: entry.file_size for path, entry in entries.items()}, read)


def _names(entries: list[zipfile.ZipInfo]) -> dict[zipfile.ZipInfo, str]:
    """macOS writes names in UTF-8 and Chinese Windows in GBK. Neither says so, and zipfile takes them for cp437."""
    unmarked = {one: one.orig_filename.encode("cp437") for one in entries if not one.flag_bits & _NAMED_IN_UTF8}
    encoding = encoding_and_text(b"".join(b"/" + name for name in unmarked.values()))[0]
    return {one: unmarked[one].decode(encoding, "replace") if one in unmarked else one.orig_filename for one in entries}


def _path_of(entry: zipfile.ZipInfo, written: str) -> tuple[str | None, Reason | None]:
    """The path, unless it is that of a folder or of litter, and what is wrong with the entry."""
    # Windows PowerShell puts \ between the parts.
    written = written.replace("\\", "/")
    parts = [part for part in written.removesuffix("/").split("/") if part != "."]
    if ".." in parts or re.match(r"/|\w:", written):
        return None, Reason("sharing.entry_outside")
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return None, Reason("sharing.entry_not_file")
    if any(map(is_litter, parts)):
        return None, None
    if not all(map(is_plain, parts)):
        return None, Reason("sharing.entry_unfit_name")
    if written.endswith("/") or not parts:
        return None, None
    if entry.flag_bits & 1:
        return None, Reason("sharing.entry_encrypted")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return None, Reason("sharing.entry_not_deflate")
    return "/".join(parts), None


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError) as error:
        raise Mistake(Reason("sharing.pack_damaged", name=name, error=quoted(error))) from error
