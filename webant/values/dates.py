"""Dates and times: by format, in figures, in words, or relative to now."""

import re
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

from webant.errors import Unreadable, quoted
from webant.reasons import Reason
from webant.values.locales import Conventions

_LONGEST = 200
_YEAR_FIRST = re.compile(
    r"(?<!\d)(\d{4})\s*(?:[-/.年년])\s*(\d\d?)\s*(?:[-/.月월])\s*(\d\d?)(?!\d)|^(\d{4})(\d\d)(\d\d)$"
)
_YEAR_UNKNOWN = re.compile(r"(?<![\d:])(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)(?![\d:])")
_HALF = r"上午|下午|凌晨|早上|早晨|清晨|中午|傍晚|晚上|晚间|夜里|深夜|午前|午後|오전|오후|(?<![a-z])[ap]\.?m\b\.?"
_TIME = re.compile(
    rf"""(?P<half>{_HALF})?\s*(?<!\d)(?P<hour>\d\d?)
        (?:[:：时時点h]\s?(?:(?P<minute>\d\d?)分?|(?P<thirty>半)) | [时時点](?![击赞擊讚]) | (?=\s*[ap]\.?m\b))
        (?:[:：]?(?P<second>\d\d)(?:[.,](?P<fraction>\d{{1,9}}))?秒?)?
        \s*(?P<suffix>{_HALF})?
        \s*(?P<zone>Z\b | (?:UTC|GMT)?\s*[+-]\d\d(?::?\d\d)?(?![\d:]) | (?:UTC|GMT)(?:\s*[+-]\d\d?)?
                   | (?-i:[A-Z]{{1,4}}T|MSK|WIB)\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_AFTERNOON = ("p", "下午", "傍晚", "午後", "오후")
_NIGHT = ("晚上", "晚间", "夜里", "深夜")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_ENGLISH = (
    # As C and Twitter write it: Wed Mar 04 10:20:30 +0000 2026.
    re.compile(rf"\b{_MONTH}\s+{_DAY}(?=\s+\d\d:\d\d:\d\d\s+(?:\S+\s+)?(?P<year>\d{{4}})\b)", re.IGNORECASE),
    re.compile(rf"\b{_MONTH}\s+{_DAY},?\s+(?P<year>\d{{4}})\b", re.IGNORECASE),
    re.compile(rf"\b{_DAY}\.?[\s-]+(?:of\s+)?{_MONTH},?[\s-]+(?P<year>\d{{4}})\b", re.IGNORECASE),
)
_DAY_SPAN = re.compile(rf"(?<![\d:-])\d\d?\s*[-–~]\s*{_DAY}\s+{_MONTH}|\d日\s*[-–~至到]\s*\d\d?[日月]", re.IGNORECASE)
# Hours from UTC. CST, IST and BST each name several zones, and are left out.
_ZONES = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
    "MSK": 3, "WIB": 7, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
_DAY_WORD_YEAR = re.compile(
    r"([^\d:]{0,15})(\d\d?)(\.? [^\d:]{2,30} )([12]\d{3})(?:([^\d:]{1,10})(\d\d?):(\d\d))?([^\d:]{0,6})"
)
_SAMPLE = datetime(2001, 1, 13, 5, 47)
_LABEL = re.compile(r"^[^\d:：]{1,30}[:：]\s*|^(?:posted|published|updated|edited|发[表布]于)\s*(?:on\b)?", re.I)


def read_moment(text: str, conventions: Conventions, *, with_time: bool) -> datetime:
    """The moment that `text` names. It has a zone when the text or the rule gives one.

    A date with a missing part or two readings is Unreadable. Without `with_time`, only the day need be right.
    """
    if len(text) > _LONGEST:
        raise Unreadable(Reason("values.date_too_long", text=quoted(text)))
    try:
        if conventions.format:
            moment = _by_format(text, conventions.format, conventions)
        else:
            moment = _in_figures(text, conventions, with_time) or _in_words(text, conventions)
        if conventions.zone is None:
            return moment
        return moment.astimezone(conventions.zone) if moment.tzinfo else moment.replace(tzinfo=conventions.zone)
    except Unreadable:
        raise
    except (ValueError, OverflowError, OSError, re.error) as error:
        code = "values.not_the_format" if conventions.format else "values.not_a_date"
        raise Unreadable(Reason(code, text=quoted(text), format=conventions.format)) from error


def _by_format(text: str, pattern: str, conventions: Conventions) -> datetime:
    if pattern in ("unix", "unix-ms"):
        return datetime.fromtimestamp(0, UTC) + timedelta(seconds=float(text) / (1 if pattern == "unix" else 1000))
    if conventions.locale and re.search("%[aAbB]", pattern):
        import dateparser

        language = re.split("[-_]", conventions.locale)[0].lower()
        moment: datetime | None = dateparser.parse(
            text, [pattern], [language], settings={"PARSERS": ["custom-formats"]}
        )
        if moment is None:
            raise ValueError(text)
        return moment
    if re.search("%[YyGcx]", pattern):
        return datetime.strptime(text, pattern)
    # With no year, sites mean the latest such day. Eight years back always hold a 29 February.
    today, conventions.used_now = conventions.now.date(), True
    if not re.search("%[dj]", pattern):
        return datetime.combine(today, datetime.strptime(text, pattern).timetz())
    for year in range(today.year, today.year - 9, -1):
        try:
            moment = datetime.strptime(f"{year} {text}", f"%Y {pattern}")
        except ValueError:
            continue
        if moment.date() <= today + timedelta(days=1):
            return moment
    raise ValueError(text)


def _in_figures(text: str, conventions: Conventions, with_time: bool) -> datetime | None:
    found = [match for pattern in (_YEAR_FIRST, *_ENGLISH) for match in pattern.finditer(text)]
    found = found or list(_YEAR_UNKNOWN.finditer(text))
    if not found:
        return None
    days = {_day(match, conventions) for match in found}
    if len(days) > 1 or _DAY_SPAN.search(text):
        raise Unreadable(Reason("values.several_dates", text=quoted(text)))
    day = days.pop()
    clock = _TIME.search(text, found[0].end()) or _TIME.search(text, 0, found[0].start())
    if clock is None or not (with_time or (conventions.zone and clock["zone"])):
        return day
    hour, half = int(clock["hour"]), (clock["half"] or clock["suffix"] or "").lower().replace(".", "").removesuffix("m")
    if half == "中午":
        hour += 12 if hour < 6 else 0
    elif half in _NIGHT and (hour == 12 or hour < 5):
        raise Unreadable(Reason("values.which_night", text=quoted(text)))
    elif half and hour <= 12:
        hour = hour % 12 + (12 if half in _AFTERNOON + _NIGHT else 0)
    if (clock["zone"] or "").strip().startswith("-") and not clock["second"] and "T" not in text[: clock.start() + 1]:
        raise Unreadable(Reason("values.span_or_zone", text=quoted(text)))
    return day.replace(
        hour=hour,
        minute=30 if clock["thirty"] else int(clock["minute"] or 0),
        second=int(clock["second"] or 0),
        microsecond=int((clock["fraction"] or "").ljust(6, "0")[:6]),
        tzinfo=_zone(clock["zone"], text, conventions),
    )


def _day(found: re.Match[str], conventions: Conventions) -> datetime:
    if found.re is _YEAR_FIRST:
        year, month, day = (int(part) for part in found.groups() if part)
        return datetime(year, month, day)
    if found.re is not _YEAR_UNKNOWN:
        return datetime(int(found["year"]), _MONTHS.index(found["month"][:3].lower()) + 1, int(found["day"]))
    readings: dict[str, datetime] = {}
    for order in ("DMY", "MDY", "YMD"):
        parts = dict(zip(order, (found[1], found[3], found[4]), strict=True))
        if len(parts["Y"]) != 1 and len(parts["D"]) <= 2:
            year = int(parts["Y"])
            year += 0 if len(parts["Y"]) == 4 else 2000 if year < 69 else 1900
            try:
                readings[order] = datetime(year, int(parts["M"]), int(parts["D"]))
            except ValueError:
                continue
    if not readings:
        raise ValueError(found[0])
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    if settled := readings.get(conventions.date_order() or ""):
        return settled
    raise Unreadable(Reason("values.day_or_month", text=quoted(found[0])))


def _zone(name: str | None, text: str, conventions: Conventions) -> timezone | None:
    if not name:
        return None
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?$", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    if name.upper() in ("Z", "UTC", "GMT", "UT"):
        return UTC
    if name in _ZONES:
        return timezone(timedelta(hours=_ZONES[name]))
    year = conventions.now.year
    if conventions.zone and name in (conventions.zone.tzname(datetime(year, month, 1)) for month in (1, 7)):
        return None
    raise Unreadable(Reason("values.unclear_zone", name=name, text=quoted(text)))


def _in_words(text: str, conventions: Conventions) -> datetime:
    words = _LABEL.sub("", text).strip()
    language = re.split("[-_]", conventions.locale or conventions.language or "")[0].lower()
    # Figures alone are what the patterns above have already turned down.
    now = conventions.now.replace(tzinfo=None)
    if re.search(r"[^\W\d]", words) and (moment := _by_sample(words, language, now) or _parse(words, language, now)):
        conventions.used_now = not re.search(r"\d{4}", words)
        return moment
    raise Unreadable(Reason("values.partial_date", text=quoted(text)))


def _by_sample(words: str, language: str, now: datetime) -> datetime | None:
    """Parsing takes a millisecond, so dates that differ only in their figures share the parse of one sample."""
    found = _DAY_WORD_YEAR.fullmatch(words)
    if found is None:
        return None
    weekday, day, month, year, at, hour, minute, rest = found.groups()
    # Several, since words such as "in the evening" move some hours only.
    samples = [_SAMPLE.replace(hour=one) for one in (0, 5, 12, 17)] if at else [_SAMPLE.replace(hour=0, minute=0)]
    for sample in samples:
        clock = f"{at}{sample:%H:%M}" if at else ""
        read = _parse(f"{weekday}{sample.day}{month}{sample.year}{clock}{rest}", language, now)
        if read is None or read.tzinfo or read.replace(month=sample.month) != sample:
            return None
    assert read
    try:
        return datetime(int(year), read.month, int(day), int(hour or 0), int(minute or 0))
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _parse(words: str, language: str, now: datetime) -> datetime | None:
    import dateparser
    from dateparser.data import language_order

    settings = {"RELATIVE_BASE": now, "STRICT_PARSING": True, "PARSERS": ["relative-time", "absolute-time"]}
    # Trying all two hundred languages takes seconds, and finds dates in words that are none.
    languages = [language] * (language in language_order) + [name for name in language_order[:16] if name != language]
    moment: datetime | None = (
        dateparser.DateDataParser(languages, use_given_order=True, settings=settings).get_date_data(words).date_obj
    )
    return moment
