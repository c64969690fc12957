"""Where on a PostgreSQL server a job's store is."""

import re
from dataclasses import dataclass, field
from hashlib import md5
from typing import Self
from urllib.parse import unquote

from webant.errors import Mistake, need_extra, quoted
from webant.reasons import Reason
from webant.values.databases import DIALECTS, without_password

_PASSWORD = re.compile(r"[?&]password=([^&]*)|^[^:/]*:(?!\d+/[^@?]*\?)((?:(?![?&]\w+=).)*)@", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    """Without its password."""
    job: str
    password: str | None = field(default=None, repr=False)
    """With none, libpq looks in PGPASSWORD and ~/.pgpass."""

    @classmethod
    def named(cls, given: str, job: str) -> Self:
        """Raises Mistake unless it is the URL of a PostgreSQL database."""
        scheme, _, rest = given.strip().partition("://")
        if DIALECTS.get(scheme.partition("+")[0].lower()) != "postgresql" or not re.search(r"/[^/?]+(\?|$)", rest):
            raise Mistake(Reason("store.not_postgresql", given=quoted(without_password(given))))
        need_extra("postgresql", "--store", "psycopg")
        found = _PASSWORD.search(rest)
        return cls(without_password(f"postgresql://{rest}"), job, found and unquote(found[1] or found[2] or ""))

    @property
    def schema(self) -> str:
        """A name that needs no quotes. Jobs of different names have different ones."""
        plain = re.sub(r"[^a-z0-9_]+", "_", self.job.lower())[:40]
        digest = md5(self.job.encode(errors="surrogateescape")).hexdigest()[:12]
        return f"webant_{plain}" if plain == self.job else f"webant_{plain}_{digest}"

    def __str__(self) -> str:
        return str(self.label)

    @property
    def label(self) -> Reason:
        return Reason("store.of_job", job=self.job, url=self.url)
