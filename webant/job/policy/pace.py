"""How hard a run asks each host."""

from dataclasses import dataclass

from webant.drivers.addresses import is_loopback
from webant.job.inputs.options import Options
from webant.language.model import Limits

CONCURRENCY = 4
MOST_A_RULE_MAY_ASK = 8
HOSTS, MOST_HOSTS = 30, 200
DELAY = 0.25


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
