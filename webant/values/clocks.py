"""The time of day in a text, with the part of the day and the zone that stand beside it."""

import re
from datetime import UTC, datetime, time, timedelta, timezone
from typing import NamedTuple

from webant.errors import Unreadable, quoted
from webant.reasons import Reason
from webant.values.locales import Conventions
from webant.values.numbers import CURRENCY_SIGN, begins_with_numeral
from webant.values.vocabulary import Word, day_periods, hour_words, key_of, leading, trailing

DAY = "\0"
"""Stands for the date in a text."""
UNTIL = r"\s*(?:[-–—~〜&至到]|から|부터|\b(?:to|till|until|through|and|bis|und|au|et|al|y|hasta|até|tot|до|по|и)\b)\s*"
"""What joins the ends of a span."""
_SPELLED = re.compile(
    r"(?<!\d)(\d\d?)(?:\s?[时時点點시](?![击赞擊讚间間간评])(?:\s?([半반])|\s?(\d\d?)\s?[分분]|(\d\d?)(?![\d刻]))?"
    r"(?:\s?(\d\d?)[秒초])?|\s?h\s?(\d\d)(?!\d)(?:min\b)?)"
)
_FIGURES = re.compile(
    r"(?<!\d)(?<!\d[:.,])(?P<hour>\d\d?)(?:(?P<mark>:\s?|\.(?=\d\d))(?P<minute>\d\d?)"
    r"(?:[:.](?P<second>\d\d?)(?:[.,](?P<fraction>\d{1,9}))?)?)?(?![:.,]?\d)"
)
_HALF = re.compile(r"\s*([ap])\.?\s?m\b\.?|([ap])\b", re.IGNORECASE)
# What may stand between a date and its time, such as "at", "a las" or "klo".
_AT = r"[\s,|@·•()日일–—-]*(?:[a-zà-ÿа-я]{1,%d}\.?\s+){0,2}"
_SURELY_AT, _MAYBE_AT = (re.compile(rf"{DAY}(?:T|{_AT % most})$") for most in (3, 5))
_PACKED = re.compile(rf"{DAY}(?:T|{_AT % 3})(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?\s*(?:$|Z|h|UTC|GMT|[+-]\d)")
_ZONE = re.compile(
    rf"""[\s,(\[{DAY}]*?(?P<zone>Z\b | (?i:UTC|GMT)(?:\s*[+−-]\s?\d\d?(?:[:.]?\d\d)?)?(?![\d:]) | UT\b
       | [+−-]\d\d:?\d\d(?![\d:]) | (?<!\s)[+-]\d\d(?![\w:.]) | [+-]\d\d$
       | (?:[A-Z]{{1,4}}T|MES?Z|MSK|МСК|WIB|WITA)\b)""",
    re.VERBOSE,
)
# Hours from UTC. CST, IST and BST each name several zones, and are left out.
_ZONES = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
    "MSK": 3, "МСК": 3, "WIB": 7, "WITA": 8, "WIT": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
_SPAN_AHEAD = re.compile(
    rf"(?:{UNTIL}|\s+[aà]\s+)[^\W\d]{{0,2}}\d\d?(?:[:.]\d\d|\s*[ap]\.?m\b|\s?h\b|\s*Uhr|\W*$)", re.I
)
_SPAN_BEHIND = re.compile(rf"(?<![\d:])\d\d?(?:[:.]\d\d)?(?:\s?h)?{UNTIL}$")
_FARTHEST_FROM_PERIOD, _EVENING, _DAWN = 4, 17, 5


class Clock(NamedTuple):
    time: time
    rest: str
    """The text without it."""
    has_minutes: bool


def find_clock(words: str, conventions: Conventions, text: str) -> Clock | None:
    """The first time after the date in `words`, or else before it. `text` is for messages.

    Figures or words beside the date that may be a time, and cannot be read as one, are Unreadable.
    """
    words = _SPELLED.sub(_with_colons, words)
    day = words.find(DAY)
    for found in sorted(_FIGURES.finditer(words), key=lambda one: one.start() < day):
        if clock := _read(found, conventions, text):
            return clock
    tail = re.sub(rf"^{DAY}{_AT % 3}", "", words[day:]) if day >= 0 else ""
    period = leading(tail, day_periods, conventions.tags)
    if period and period.text == tail and period.meanings == {(12, 12)}:
        return Clock(time(12), words[: day + 1], has_minutes=False)
    if (period and period.text == tail) or _PACKED.search(words):
        raise _unclear(text)
    return None


def _with_colons(found: re.Match[str]) -> str:
    minute = "30" if found[2] else found[3] or found[4] or found[6] or "00"
    return f"{found[1]}:{minute:0>2}" + (f":{found[5]}" if found[5] else "")


def _read(found: re.Match[str], conventions: Conventions, text: str) -> Clock | None:
    head, tail, tags = found.string[: found.start()], found.string[found.end() :], conventions.tags
    hour, has_colon = int(found["hour"]), ":" in (found["mark"] or "")
    if hour > 24 and not has_colon:
        return None
    word = None if _HALF.match(tail) or _ZONE.match(tail) else leading(tail, hour_words, tags)
    tail = tail[len(word.text) :] if word else tail
    if period := _period_ahead(tail, bool(found["mark"]), conventions):
        tail = tail[len(period.text) :]
    elif (word or found["mark"]) and (period := _known(trailing(head, day_periods, tags))):
        head = head[: -len(period.text)]
    zone = _ZONE.match(tail)
    if not (has_colon or period or (word and True in word.meanings) or (zone and found["mark"])):
        is_last = not re.match(rf"\s*(?:[^\W\d]|%|{CURRENCY_SIGN})", tail)
        if not (_SURELY_AT.search(head) and is_last and (found["mark"] or (word and key_of(word.text) == "h"))):
            # A bare figure that is set off, as in "9 April 2026 (12)", counts something.
            is_beside = _SURELY_AT.search(head) and not head.rstrip().endswith(("(", "|", "·", "•"))
            if (_MAYBE_AT.search(head) if word or found["mark"] else is_beside) and (word or is_last):
                raise _unclear(text)
            return None
    tail = tail[zone.end() :] if zone else tail
    is_bare_minus = zone and re.fullmatch(r"-\d\d(?::\d\d)?", zone["zone"])
    if (is_bare_minus and not (found["second"] or head.endswith("T"))) or _SPAN_AHEAD.match(tail):
        raise Unreadable(Reason("values.span_or_zone", text=quoted(text)))
    if _SPAN_BEHIND.search(head) or begins_with_numeral(tail) or (not found["mark"] and re.match(r"\s*\d\d?\b", tail)):
        raise _unclear(text)
    minute, second, fraction = int(found["minute"] or 0), int(found["second"] or 0), found["fraction"] or ""
    hour = _in_period(hour, minute, period, text) if period and hour <= 12 else hour
    offset = _zone(zone["zone"], text, conventions) if zone else None
    return Clock(
        time(hour, minute, second, int(fraction.ljust(6, "0")[:6]), offset), f"{head} {tail}", bool(found["mark"])
    )


def _period_ahead(tail: str, has_minutes: bool, conventions: Conventions) -> Word | None:
    half = _HALF.match(tail)
    if half is None:
        period = None if _ZONE.match(tail) else _known(leading(tail, day_periods, conventions.tags))
        # Not the start of a name, such as 晚报.
        return None if period is None or tail[len(period.text.rstrip()) :][:1].isalpha() else period
    # In German, "12:30 am" goes on with the day.
    if (half[2] and not has_minutes) or (conventions.tongue == "de" and tail.startswith(f" am {DAY}")):
        return None
    return Word(half[0], frozenset({(0, 12) if (half[1] or half[2]) in "aA" else (12, 24)}), is_own=True)


def _known(period: Word | None) -> Word | None:
    """Not a short word of another language, such as the Vietnamese CH."""
    key = key_of(period.text) if period else ""
    return period if period and (period.is_own or key in ("am", "pm") or len(key) > 3 or not key.isascii()) else None


def _in_period(hour: int, minute: int, period: Word, text: str) -> int:
    """Of the two hours that a figure may be, the one that is in the period or nearest to it."""

    def distance(one: int) -> float:
        at = one + minute / 60
        if any(start <= at < end if start <= end else not end <= at < start for start, end in period.meanings):
            return 0
        # A period's end is not part of it.
        return float(min(min(abs(at - start), abs(at - end) + 0.01) for start, end in period.meanings))

    near, far = sorted((hour % 12, hour % 12 + 12), key=distance)
    is_late = any(start >= _EVENING or start == end == 0 for start, end in period.meanings)
    if is_late and hour % 12 < _DAWN and (distance(near) or (0, 0) in period.meanings or hour == 12):
        raise Unreadable(Reason("values.which_night", text=quoted(text)))
    if distance(near) > _FARTHEST_FROM_PERIOD or distance(near) == distance(far):
        raise _unclear(text)
    return near


def _zone(name: str, text: str, conventions: Conventions) -> timezone | None:
    if offset := re.search(r"([+−-])\s?(\d\d??)[:.]?(\d\d)?$", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(span if offset[1] == "+" else -span)
    if name.upper() in ("Z", "UTC", "GMT", "UT"):
        return UTC
    if name in _ZONES:
        return timezone(timedelta(hours=_ZONES[name]))
    year = conventions.now.year
    if conventions.zone and name in (conventions.zone.tzname(datetime(year, month, 1)) for month in (1, 7)):
        return None
    raise Unreadable(Reason("values.unclear_zone", name=name, text=quoted(text)))


def _unclear(text: str) -> Unreadable:
    return Unreadable(Reason("values.unclear_time", text=quoted(text)))
