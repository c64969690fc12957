"""An example plug-in: mailboxes as a source, and a key-value file as a target."""

import dbm.dumb
import email
import email.policy
import mailbox
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from webant.drivers.grants import Grants
from webant.errors import Mistake, Trouble
from webant.targets.driver import Destination, Refusal, Row
from webant.values.codec import identity_of


class MailboxSource:
    """The messages of the .mbox files in a folder, as rows."""

    @dataclass(frozen=True)
    class Options:
        folder: Annotated[Path, "The folder param that holds the mailboxes."]
        part: Annotated[Literal["plain", "html"], "The form of the text to prefer."] = "plain"

    def __init__(self, options: Options, grants: Grants) -> None:
        if not options.folder.is_dir():
            raise Mistake(f"{options.folder} is not a folder; name the one that holds the mailboxes")
        self._options = options

    def entries(self) -> Iterator[dict[str, object]]:
        for path in sorted(self._options.folder.glob("*.mbox")):
            with closing(mailbox.mbox(path, create=False)) as box:
                for key in box.iterkeys():
                    message = email.message_from_bytes(box.get_bytes(key), policy=email.policy.default)
                    body = message.get_body((self._options.part, "plain", "html"))
                    headers = {name: message[name] and str(message[name]) for name in ("message-id", "subject")}
                    yield headers | {"text": body.get_content().strip() if body else None}


class DbmTarget:
    """Each record as JSON under its key, in a dbm file in the job folder."""

    live: ClassVar[bool] = True

    @dataclass(frozen=True)
    class Options:
        largest: Annotated[int, "A record of more bytes is refused."] = 50_000

    def __init__(self, destination: Destination) -> None:
        self._path = destination.job / f"{destination.kind.name}.dbm"
        self._largest: int = destination.options.largest
        self.location = str(self._path)

    def write(self, rows: Sequence[Row]) -> list[Refusal]:
        with self._opened() as store:
            for row in rows:
                if len(row.data) <= self._largest and store.get(row.identity) != row.data:
                    store[row.identity] = row.data
        return [Refusal(row, f"it is over {self._largest:,} bytes") for row in rows if len(row.data) > self._largest]

    def remove(self, keys: Sequence[dict[str, Any]]) -> None:
        with self._opened() as store:
            for key in keys:
                store.pop(identity_of(key), None)

    def finish(self) -> None:
        """Each write has reached the file already."""

    def close(self) -> None:
        """Nothing is open between calls."""

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with dbm.dumb.open(self._path, "c") as store:
                yield store
        except OSError as error:
            raise Trouble(f"{self._path} cannot be written: {error.strerror}") from error
