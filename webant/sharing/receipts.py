"""NAME.installed beside an installed rule: where it came from, and which files came."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from webant.errors import Mistake
from webant.reasons import Reason
from webant.sharing.origins import Origin
from webant.sharing.trees import LARGEST, PAGES, is_plain, read_most

ENDING = ".installed"


@dataclass(frozen=True)
class Receipt:
    origin: Origin
    path: str
    """Of the rule, among the origin's files."""
    called: str
    """The rule's name there."""
    files: Mapping[str, str]
    """The `digest` of each, by its path in the rules folder."""

    def written(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"


def digest(data: bytes) -> str:
    """It outlasts git's changing of line ends on Windows."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def digest_of(file: Path) -> str | None:
    """None if nothing is there. A link or a folder is never what was installed."""
    if file.is_symlink() or file.is_dir():
        return ""
    return digest(read_most(file, LARGEST + 1)) if file.exists() else None


def read_receipt(folder: Path, name: str) -> Receipt | None:
    """Raises Mistake if it is damaged, or claims any file but the rule's own."""
    file = folder / f"{name}{ENDING}"
    if not file.is_file():
        return None
    try:
        data = json.loads(read_most(file, LARGEST))
        receipt = Receipt(Origin(**data["origin"]), data["path"], data["called"], dict(data["files"]))
        origin = receipt.origin
        texts = (origin.location, origin.ref or "", origin.commit or "", receipt.path, receipt.called)
        if all(isinstance(text, str) for text in texts) and all(_is_own(path, name) for path in receipt.files):
            return receipt
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise Mistake(Reason("sharing.receipt_damaged", file=file))


def _is_own(path: str, name: str) -> bool:
    folder, _, file = path.partition("/")
    return path == f"{name}.xml" or (folder == name + PAGES and is_plain(file))


def edited(folder: Path, receipt: Receipt) -> list[str]:
    """The installed files that are there and have been changed."""
    return [path for path, known in receipt.files.items() if digest_of(folder / path) not in (None, known)]
