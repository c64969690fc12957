"""What the operator chooses for a run, and the pace that follows from it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from webant.drivers.addresses import is_loopback
from webant.errors import Mistake
from webant.job.inputs.paths import settled_database
from webant.language.model import Limits
from webant.values.databases import without_password

CONCURRENCY = 4
MOST_A_RULE_MAY_ASK = 8
HOSTS, MOST_HOSTS = 30, 200
DELAY = 0.25


@dataclass(frozen=True, slots=True)
class Options:
    out: str | None = None
    params_file: str | None = None
    allow: tuple[str, ...] = ()
    database: str | None = None
    lacks_password: bool = False
    """Whether `database` had one, which was not stored."""
    store: str | None = field(default=None, repr=False)
    """The URL of a PostgreSQL database, to keep the store in."""
    token: str | None = None
    """Nodes that come with the same one take part in one run, however late."""
    concurrency: int | None = None
    delay: float | None = None
    workers: int | None = None
    """Processes on this machine. None lets the run decide."""
    fresh: bool = False
    retry: bool = False
    """Reopen the last run, to fetch what failed in it."""
    dry_run: bool = False
    """Say what would be published, and change no target."""

    def settings(self) -> dict[str, object]:
        """Those that were chosen, by the names of their settings."""
        chosen = {
            "WEBANT_OUT": self.out,
            "WEBANT_PARAMS": self.params_file,
            "WEBANT_ALLOW": ",".join(self.allow) or None,
            "WEBANT_DB": self.database,
            "WEBANT_STORE": self.store,
            "WEBANT_RUN": self.token,
            "WEBANT_WORKERS": self.workers,
            "WEBANT_FRESH": self.fresh or None,
            "WEBANT_RETRY": self.retry or None,
            "WEBANT_DRY_RUN": self.dry_run or None,
            "CONCURRENT_REQUESTS_PER_DOMAIN": self.concurrency,
            "DOWNLOAD_DELAY": self.delay,
        }
        return {name: value for name, value in chosen.items() if value is not None}

    def for_later(self) -> "Options":
        """As `webant resume` needs them, from any folder."""
        whole = self.database and settled_database(self.database)
        database = whole and without_password(whole)
        file = self.params_file and str(Path(self.params_file).resolve())
        return replace(
            self,
            out=None,
            store=None,
            token=None,
            params_file=file,
            database=database,
            lacks_password=database != whole,
            fresh=False,
            retry=False,
        )

    def with_database(self, given: str | None) -> "Options":
        """Stored options, with a --db that was given again."""
        if self.lacks_password and not given:
            raise Mistake(f"the password of {self.database} is not stored; give --db again, with it")
        return replace(self, database=given or self.database, lacks_password=False)


@dataclass(frozen=True, slots=True)
class Pace:
    """The operator's choice wins over the rule's, and that over the default."""

    options: Options
    limits: Limits

    @property
    def concurrency(self) -> int:
        return self.options.concurrency or min(self.limits.concurrency or CONCURRENCY, MOST_A_RULE_MAY_ASK)

    @property
    def hosts(self) -> int:
        """How many of the hostlist are crawled at once."""
        return min(self.limits.hosts or HOSTS, MOST_HOSTS)

    def delay(self, host: str) -> float:
        for chosen in (self.options.delay, self.limits.delay):
            if chosen is not None:
                return chosen
        return 0.0 if is_loopback(host) else DELAY
