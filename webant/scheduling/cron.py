"""A cron line. cronsim reads it and finds its times; what is here is our spelling, and the changes of the clocks."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from webant.errors import Mistake, quoted
from webant.reasons import Reason

_FIELDS = (
    (Reason("schedule.minute"), 0, 59),
    (Reason("schedule.hour"), 0, 23),
    (Reason("schedule.day"), 1, 31),
    (Reason("schedule.month"), 1, 12),
    (Reason("schedule.weekday"), 0, 7),
)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_PART = re.compile(r"(?:[*?]|(?:\d{1,3}|[a-z]{3})(?:-(?:\d{1,3}|[a-z]{3}))?)(?:/(\d{1,3}))?")
_UP_TO_SUNDAY = re.compile(r"\b(?!0+-|sun-)(\w+)-(?:0+|sun)\b")
_LONGEST = 500
_LARGEST_SHIFT = timedelta(hours=3)


@dataclass(frozen=True, slots=True)
class Cron:
    line: str

    def after(self, moment: datetime, zone: tzinfo) -> datetime | None:
        """The first time later than `moment`, in UTC, or None if there never is one.

        A time that the clocks skip comes that much later. One that they repeat comes once, unless every hour is meant.
        cronsim would drop some skipped times and move the others to the change, so it is given no time zone.
        """
        moment, best = moment.astimezone(UTC), None
        offsets = ((moment + side * _LARGEST_SHIFT).astimezone(zone).utcoffset() or timedelta() for side in (-1, 1))
        try:
            readings = _simulated(_fields(self.line), (moment + min(offsets)).replace(tzinfo=None))
        except CronSimError:
            return None
        for reading in readings:
            first, second = (reading.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
            if best and min(first, second) >= best:
                break
            times = [first, second] if second > first and len(readings.hours) == 24 else [first]
            best = min((one for one in (best, *times) if one and one > moment), default=None)
        return best


def read_cron(text: str) -> Cron:
    """Also in the full-width signs of a Chinese keyboard. Raises Mistake."""
    line = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if len(_fields(line)) != len(_FIELDS) or len(line) > _LONGEST:
        raise Mistake(Reason("schedule.bad_cron", text=quoted(text)))
    for place, (field, (name, least, most)) in enumerate(zip(_fields(line), _FIELDS, strict=True)):
        for part in field.split(","):
            if not _fits(part, place, most):
                raise Mistake(Reason("schedule.bad_cron_field", part=quoted(part), field=name, least=least, most=most))
    return Cron(line)


def _fields(line: str) -> list[str]:
    return _NICKNAMES.get(line, line).split()


def _fits(part: str, place: int, most: int) -> bool:
    """cronsim alone would take */90 for every hour, and has signs that other crons lack."""
    if (found := _PART.fullmatch(part)) and int(found[1] or 1) <= most + 1:
        with suppress(CronSimError):
            _simulated([part if one == place else "*" for one in range(len(_FIELDS))], datetime.now(UTC))
            return True
    return False


def _simulated(fields: list[str], start: datetime) -> CronSim:
    """cronsim knows no ?, and no range such as sat-sun."""
    return CronSim(" ".join([*fields[:4], _UP_TO_SUNDAY.sub(r"\1-7", fields[4])]).replace("?", "*"), start)
