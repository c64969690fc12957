"""A cron line, with the meaning that cron gives it.

APScheduler finds the times. Its own reading of such a line counts weekdays from Monday, and wants both the day of the
month and the weekday to match, so it is given plain lists of numbers instead.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from apscheduler.triggers.cron import CronTrigger

from webant.errors import Mistake, quoted


class _Field(NamedTuple):
    name: str
    least: int
    most: int
    words: tuple[str, ...] = ()


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Field("weekday", 0, 7, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)
_SHORT = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_PART = re.compile(r"(?:[*?]|(\w{1,3})(?:-(\w{1,3}))?)(?:/(\d{1,3}))?", re.ASCII)
_LONGEST = 500
# The longest wait for a 29th of February on a given weekday.
_HORIZON = timedelta(days=41 * 366)
_LARGEST_SHIFT = timedelta(hours=3)


@dataclass(frozen=True, slots=True)
class Cron:
    line: str
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    """Sunday is 0."""
    takes_either_day: bool

    def after(self, moment: datetime, zone: tzinfo) -> datetime | None:
        """The first time later than `moment`, in UTC, or None if there never is one.

        A time that the clocks skip comes that much later. One that they repeat comes once, unless every hour is meant.
        """
        moment = moment.astimezone(UTC)
        offsets = ((moment + side * _LARGEST_SHIFT).astimezone(zone).utcoffset() or timedelta() for side in (-1, 1))
        # The triggers work on the wall clock's readings, dressed as UTC.
        wall, best = moment + min(offsets), None
        triggers = self._triggers(wall + _HORIZON)
        while found := [one for trigger in triggers if (one := trigger.get_next_fire_time(wall, wall + _HORIZON))]:
            wall = min(found)
            first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
            if best and min(first, second) >= best:
                break
            times = [first, second] if second > first and len(self.hours) == 24 else [first]
            best = min((one for one in (best, *times) if one and one > moment), default=None)
        return best

    def _triggers(self, end: datetime) -> list[CronTrigger]:
        def listed(numbers: frozenset[int]) -> str:
            return ",".join(map(str, sorted(numbers)))

        days, weekdays = listed(self.days), listed(frozenset((day - 1) % 7 for day in self.weekdays))
        common = {"minute": listed(self.minutes), "hour": listed(self.hours), "month": listed(self.months)}
        pairs = [(days, "*"), ("*", weekdays)] if self.takes_either_day else [(days, weekdays)]
        return [CronTrigger(day=day, day_of_week=week, end_date=end, timezone=UTC, **common) for day, week in pairs]


def read_cron(text: str) -> Cron:
    """Also in the full-width signs of a Chinese keyboard. Raises Mistake."""
    line = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    fields = _SHORT.get(line, line).split()
    if len(fields) != len(_FIELDS) or len(line) > _LONGEST:
        raise Mistake(
            f"{quoted(text)} is no cron line; write five fields (minute, hour, day of the month, month, weekday), "
            'as in "30 2 * * 1-5"'
        )
    minutes, hours, days, months, weekdays = map(_numbers, fields, _FIELDS)
    takes_either_day = fields[2][0] not in "*?" and fields[4][0] not in "*?"
    return Cron(line, minutes, hours, days, months, frozenset(day % 7 for day in weekdays), takes_either_day)


def _numbers(text: str, field: _Field) -> frozenset[int]:
    def number(word: str) -> int:
        return field.words.index(word) + field.least if word in field.words else int(word) if word.isdecimal() else -1

    numbers: set[int] = set()
    for part in text.split(","):
        found = _PART.fullmatch(part)
        first, last, step = field.least, field.most, int(found[3] or 1) if found else 0
        if found and found[1]:
            first = number(found[1])
            last = number(found[2]) if found[2] else field.most if found[3] else first
        if field.name == "weekday" and last == 0 < first:
            last = 7
        if not (field.least <= first <= last <= field.most and 0 < step <= field.most + 1):
            raise Mistake(
                f"{quoted(part)} cannot be the {field.name} of a cron line; write *, a number from {field.least} to "
                f"{field.most}, a range such as 1-5, a step such as */2, or several of these with commas"
            )
        numbers.update(range(first, last + 1, step))
    return frozenset(numbers)
