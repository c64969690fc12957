"""A body that lies on disk, since it may be larger than the memory."""

import hashlib
import shutil
import uuid
import weakref
from pathlib import Path

from webant.job.policy.secrets import Seal


class Body:
    """A local file, which is only read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.seal: Seal | None = None
        """In a run with secrets: what takes them out of all that is read from it, or stored of it."""
        self.tells_secret = False
        """Whether what was read from it had one, which its bytes may not show."""

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def md5(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "md5").hexdigest()

    def put_at(self, path: Path) -> None:
        shutil.copyfile(self.path, path)


class Part(Body):
    """A download. Its file goes when nothing refers to it any more."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / uuid.uuid4().hex)
        folder.mkdir(exist_ok=True)
        self._file = self.path.open("xb", buffering=0)
        self._digest = hashlib.md5()
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        weakref.finalize(self, self._file.close)

    def write(self, data: bytes) -> None:
        self._digest.update(data)
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]

    def end(self) -> None:
        self._file.close()

    def md5(self) -> str:
        return self._digest.hexdigest()

    def put_at(self, path: Path) -> None:
        shutil.move(self.path, path, shutil.copyfile)
