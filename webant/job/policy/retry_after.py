"""The waits that sites have asked for with Retry-After, kept for the job's next processes and runs."""

import json
import time
from contextlib import suppress
from pathlib import Path

from webant.targets.atomic import Replacement

WAITS = ".waits.json"
"""Its name in the job folder."""
_LONGEST = 24 * 3600


class Waits:
    """A place is a host, as `urls.server` names it, or a URL. No wait is kept for more than a day.

    They are read from `source` and written to `path`. A file that cannot be read or written costs only politeness.
    """

    def __init__(self, source: Path | None = None, path: Path | None = None) -> None:
        self._path = path
        self.earlier: dict[str, float] = {}
        """When each ends that an earlier process was asked for."""
        with suppress(OSError, ValueError):
            self.earlier = _unexpired(json.loads(source.read_bytes())) if source else {}
        self._ends = dict(self.earlier)

    def left(self, place: str) -> float:
        """The seconds still to go of what an earlier process was asked for."""
        return max(self.earlier.get(place, 0) - time.time(), 0)

    def add(self, place: str, seconds: float) -> None:
        end = time.time() + min(seconds, _LONGEST)
        if self._path and end > self._ends.get(place, 0):
            self._ends = _unexpired(self._ends | {place: end})
            with suppress(OSError), Replacement(self._path, durable=False) as replacement:
                replacement.file.write(json.dumps(self._ends).encode())


def _unexpired(ends: dict[str, float]) -> dict[str, float]:
    now = time.time()
    return {place: end for place, end in ends.items() if end > now}
