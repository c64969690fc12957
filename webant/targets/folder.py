"""The folder that a file target may write in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from webant.errors import Trouble
from webant.language.file_names import is_jobs_own
from webant.reasons import Reason
from webant.targets.driver import Destination


class OutputFolder:
    """Makes nothing. The folder itself may be a link, but no link inside it leads out."""

    def __init__(self, destination: Destination) -> None:
        self.path, self._job = destination.folder, destination.job
        self.real = lru_cache(maxsize=1024)(os.path.realpath)

    def obstacle(self, name: str) -> Reason | None:
        """Why no file can be written under this relative name."""
        folder, _, file = name.rpartition("/")
        root, job = (os.path.join(self.real(one), "") for one in (self.path, self._job))  # noqa: PTH118
        real = os.path.join(self.real(root + folder), file)  # noqa: PTH118
        if not real.startswith(root):
            return Reason("target.outside_folder", path=self.path / name, folder=self.path)
        if real.startswith(job) and is_jobs_own(real.removeprefix(job).replace(os.sep, "/")):
            return Reason("target.jobs_own_file", path=self.path / name)
        return None

    def file(self, name: str) -> Path:
        """Raises Trouble if there is an obstacle."""
        if reason := self.obstacle(name):
            raise Trouble(reason)
        return self.path / name


@contextmanager
def writing(location: object) -> Iterator[None]:
    """Raises Trouble for a fault of the disk."""
    try:
        yield
    except OSError as error:
        raise Trouble(Reason("target.unwritable", location=location, error=error.strerror or error)) from error
