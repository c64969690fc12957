"""A timing as the fields of a form, and in the console's words.

The fields are repeat (hourly, daily, weekly, every or cron), time, day.0 to day.6, count, unit, cron and zone.
"""

import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from babel.dates import get_day_names
from babel.lists import format_list

from webant.console.words import _, language, ngettext
from webant.errors import Mistake
from webant.scheduling.recurrence import Timing, local_zone

_WEEK = (1, 2, 3, 4, 5, 6, 0)
"""From Monday, by cron's numbers."""


def fields_of(timing: Timing | None) -> dict[str, str]:
    fields = {"repeat": "daily", "time": "03:00", "day.1": "on", "count": "6", "unit": "hour", "cron": "30 2 * * 1-5"}
    with suppress(Mistake):
        fields["zone"] = local_zone()
    if timing is None:
        return fields
    if interval := timing.interval:
        repeat = "hourly" if interval == (1, "hour") else "every"
        return fields | {"repeat": repeat, "count": str(interval[0]), "unit": interval[1]}
    fields |= {"repeat": "cron", "cron": str(timing.cron), "zone": str(timing.zone)}
    if plain := timing.plain:
        time, days = plain
        fields |= {"repeat": "weekly" if days else "daily", "time": time}
        fields |= {f"day.{day}": "on" * (day in days) for day in _WEEK if days}
    return fields


def timing_of(fields: Mapping[str, str]) -> Timing:
    """Raises Mistake."""
    repeat, zone = fields.get("repeat"), fields.get("zone")
    if repeat == "hourly":
        return Timing.every("1h")
    if repeat == "every":
        count = unicodedata.normalize("NFKC", fields.get("count", "")).strip()
        if not count.lstrip("0").isdecimal():
            raise Mistake(_("The interval is a whole number, from 1 on."))
        return Timing.every(f"{count} {fields.get('unit', '')}")
    if repeat == "cron":
        return Timing.by_cron(fields.get("cron", ""), zone)
    days = [day for day in _WEEK if repeat == "weekly" and fields.get(f"day.{day}")]
    if repeat == "weekly" and not days:
        raise Mistake(_("Tick at least one day of the week."))
    if not fields.get("time"):
        raise Mistake(_("Give the time of day."))
    return Timing.at(fields["time"], days, zone)


def weekdays() -> dict[int, str]:
    names = get_day_names("abbreviated", locale=language.get())
    return {day: names[(day - 1) % 7] for day in _WEEK}


def in_words(timing: Timing) -> str:
    if interval := timing.interval:
        count, unit = interval
        every = {
            "day": ngettext("Every %(count)s day", "Every %(count)s days", count),
            "hour": ngettext("Every %(count)s hour", "Every %(count)s hours", count),
            "minute": ngettext("Every %(count)s minute", "Every %(count)s minutes", count),
            "second": ngettext("Every %(count)s second", "Every %(count)s seconds", count),
        }
        return {3600: _("Every hour"), 86400: _("Every day")}.get(timing.seconds or 0) or every[unit] % {"count": count}
    if timing.plain is None:
        return f"cron {timing.cron}"
    time, days = timing.plain
    if not days:
        return _("Every day at %(time)s") % {"time": time}
    names = format_list([name for day, name in weekdays().items() if day in days], locale=language.get())
    return _("Every %(days)s at %(time)s") % {"days": names, "time": time}


def on_its_clock(timing: Timing, moment: datetime) -> str:
    """In the timing's zone, and for an interval in this machine's."""
    there = moment.astimezone(ZoneInfo(timing.zone) if timing.zone else None)
    return f"{there:%Y-%m-%d} {weekdays()[there.isoweekday() % 7]} {there:%H:%M}"
