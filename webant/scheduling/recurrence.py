"""When a schedule runs: at an interval, or by a cron line in a time zone."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from tzlocal import get_localzone_name

from webant.errors import Mistake, quoted, suggestion
from webant.reasons import Reason
from webant.scheduling.cron import read_cron
from webant.scheduling.ledger import now

UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
_SPELLINGS = {"w": 7 * 86400, "week": 7 * 86400, "min": 60} | UNITS | {name[0]: size for name, size in UNITS.items()}
_LONGEST_DAYS = 366


@dataclass(frozen=True, slots=True)
class Timing:
    """The makers raise Mistake."""

    seconds: int | None = None
    cron: str | None = None
    zone: str | None = None

    @classmethod
    def every(cls, text: str) -> Self:
        """Such as 90m, 6h or "2 days"."""
        found = re.fullmatch(
            r"(\d{1,9}) ?([a-z]+?)(?:(?<=[a-z]{3})s)?", unicodedata.normalize("NFKC", text).strip().lower()
        )
        seconds = int(found[1]) * _SPELLINGS.get(found[2], 0) if found else 0
        if not 0 < seconds <= _LONGEST_DAYS * UNITS["day"]:
            raise Mistake(Reason("schedule.bad_interval", text=quoted(text), longest_days=_LONGEST_DAYS))
        return cls(seconds)

    @classmethod
    def by_cron(cls, line: str, zone: str | None = None) -> Self:
        """In this machine's time zone, unless another is named."""
        cron, zone = read_cron(line), _known(zone.strip()) if zone and zone.strip() else local_zone()
        if cron.after(now(), UTC) is None:
            raise Mistake(Reason("schedule.cron_never", line=quoted(line)))
        return cls(cron=cron.line, zone=zone)

    @classmethod
    def at(cls, time: str, weekdays: Iterable[int] = (), zone: str | None = None) -> Self:
        """Daily, or on some weekdays. Sunday is 0."""
        found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", unicodedata.normalize("NFKC", time).strip())
        if not found:
            raise Mistake(Reason("schedule.bad_time", time=quoted(time)))
        return cls.by_cron(f"{int(found[2])} {int(found[1])} * * {','.join(map(str, sorted(weekdays))) or '*'}", zone)

    def after(self, moment: datetime, since: datetime | None = None) -> datetime:
        """The first time later than `moment`. An interval keeps in step with `since`, or else begins at `moment`."""
        if self.seconds:
            start, step = (since or moment).astimezone(UTC), timedelta(seconds=self.seconds)
            return start + step * max(0, (moment - start) // step + 1)
        found = read_cron(str(self.cron)).after(moment, ZoneInfo(str(self.zone)))
        assert found
        return found

    def coming(self, count: int, due: datetime | None = None) -> list[datetime]:
        times = [due or self.after(now())]
        while len(times) < count:
            times.append(self.after(times[-1]))
        return times

    @property
    def interval(self) -> tuple[int, str] | None:
        """In the largest of the UNITS that divides it."""
        seconds = self.seconds
        return next((seconds // size, unit) for unit, size in UNITS.items() if not seconds % size) if seconds else None

    @property
    def plain(self) -> tuple[str, tuple[int, ...]] | None:
        """The time of day and the weekdays, if `at` could have made it."""
        found = re.fullmatch(r"(\d+) (\d+) \* \* (\*|[0-6](?:,[0-6])*)", self.cron or "")
        if not found:
            return None
        return f"{int(found[2]):02}:{int(found[1]):02}", tuple(map(int, re.findall(r"\d", found[3])))

    def __str__(self) -> str:
        if interval := self.interval:
            return f"every {interval[1]}" if interval[0] == 1 else f"every {interval[0]} {interval[1]}s"
        plain = self.plain
        return f"daily at {plain[0]} ({self.zone})" if plain and not plain[1] else f'cron "{self.cron}" ({self.zone})'

    def written(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def read(cls, written: str) -> Self:
        return cls(**json.loads(written))


def local_zone() -> str:
    """Raises Mistake if this machine's has no name."""
    with suppress(LookupError, ValueError, OSError):
        if name := get_localzone_name():
            return ZoneInfo(name).key
    if not datetime.now().astimezone().utcoffset():
        return "UTC"
    raise Mistake(Reason("schedule.unnamed_zone"))


def _known(zone: str) -> str:
    known = {name.lower(): name for name in available_timezones()}
    if zone.lower() not in known:
        remedy = suggestion(zone, known.values(), Reason("schedule.name_a_zone"))
        raise Mistake(Reason("schedule.no_zone", zone=quoted(zone), remedy=remedy))
    return known[zone.lower()]
