"""Turns values into the form in which a column holds them, or says why it cannot."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal

from webant.errors import quoted
from webant.reasons import Reason
from webant.targets.link import Unfit
from webant.values.codec import Value, from_json, text_of, to_json

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_LIKE_A_NUMBER = re.compile(r"\s*[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\s*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_BEYOND = {
    "utf8mb3": "[\U00010000-\U0010ffff]",
    "latin1": "[^\0-\xff€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]",
    "ascii": "[^\0-\x7f]",
}
_BEYOND |= dict.fromkeys(("utf8", "big5"), _BEYOND["utf8mb3"])
_CODECS = ("gbk", "gb2312")
"""The character sets that hold just what Python's codec of the same name does."""
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Slot:
    """A column that takes text and reads it in its own way."""

    is_read_as_text = False

    def fit(self, value: Value) -> Value:
        """What to send for a value that is not null. Raises Unfit rather than let anything be cut or rounded."""
        return text_of(value)

    def plain(self, value: Value) -> Value:
        """Equal for what was sent and what the database gives back for it."""
        return text_of(value)


class Exact(Slot):
    def plain(self, value: Value) -> Value:
        return value


class Other(Slot):
    """One of PostgreSQL's many types, such as uuid or inet."""

    is_read_as_text = True

    def plain(self, value: Value) -> Value:
        return value.lower()


class Clock(Slot):
    def plain(self, value: Value) -> Value:
        return re.sub(r"^(?=\d:)", "0", str(value) + ":00" * (str(value).count(":") == 1))


def _lacking(text: str, charset: str) -> str | None:
    if charset in _CODECS:
        try:
            text.encode(charset)
        except UnicodeEncodeError as error:
            return text[error.start]
    found = re.search(_BEYOND[charset], text) if charset in _BEYOND else None
    return found[0] if found else None


@dataclass
class Text(Slot):
    length: int | None = None
    octets: int | None = None
    charset: str | None = None
    is_padded: bool = False
    lacks_nul: bool = False

    def fit(self, value: Value) -> Value:
        text = value if type(value) is str else text_of(value)
        if self.lacks_nul:
            text = text.replace("\0", "\ufffd")
        if self.is_padded:
            text = text.rstrip(" ")
        if self.length is not None and len(text) > self.length:
            raise Unfit(Reason("target.too_many_characters", most=self.length, count=len(text)))
        if self.octets and 4 * len(text) > self.octets and len(text.encode()) > self.octets:
            raise Unfit(Reason("target.too_many_bytes", most=self.octets, count=len(text.encode())))
        if self.charset and (sign := _lacking(text, self.charset)):
            raise Unfit(Reason("target.lacks_character", charset=self.charset, character=sign, number=ord(sign)))
        return text

    def plain(self, value: Value) -> Value:
        text = value.decode(errors="replace") if isinstance(value, bytes) else text_of(value)
        return text.rstrip(" ") if self.is_padded else text


@dataclass
class Choice(Slot):
    choices: list[str]

    def fit(self, value: Value) -> Value:
        text = text_of(value)
        for choice in [text] if text in self.choices else self.choices:
            if choice.lower() == text.lower():
                return choice
        raise Unfit(Reason("target.not_a_choice", choices=quoted(", ".join(self.choices)), text=quoted(text)))


class Choices(Choice):
    """MySQL's SET, which keeps its members in the order of its definition."""

    def fit(self, value: Value) -> Value:
        given = value if isinstance(value, list) else text_of(value).split(",")
        chosen = {Choice.fit(self, text) for one in given if (text := text_of(one).strip())}
        return ",".join(choice for choice in self.choices if choice in chosen)


class Bytes(Exact):
    def fit(self, value: Value) -> Value:
        return text_of(value).encode()


@dataclass
class Json(Slot):
    """`is_json` is false where text may be JSON that a template has written."""

    is_json: bool
    lacks_nul: bool = False
    is_read_as_text = True

    def fit(self, value: Value) -> Value:
        if isinstance(value, str) and not self.is_json:
            with suppress(ValueError, RecursionError):
                value = from_json(value) if value.lstrip()[:1] in ("[", "{") else value
        text = to_json(value).decode()
        if self.lacks_nul and "\\u0000" in text:
            return re.sub(r"\\(?:u0000|.)", lambda found: "\ufffd" if len(found[0]) > 2 else found[0], text)
        return text

    def plain(self, value: Value) -> Value:
        try:
            # 1 == True in Python, and not in JSON.
            return from_json(value), value.count("true"), value.count("false")
        except ValueError:
            return value


@dataclass
class Array(Exact):
    member: Slot

    def fit(self, value: Value) -> Value:
        members = value if isinstance(value, list) else [value]
        return [None if one is None else self.member.fit(one) for one in members]


class Truth(Exact):
    def fit(self, value: Value) -> Value:
        if (truth := _TRUTHS.get(text_of(value).lower())) is None:
            raise Unfit(Reason("target.not_boolean", value=quoted(text_of(value))))
        return truth

    def plain(self, value: Value) -> Value:
        return any(value) if isinstance(value, bytes) else value


def _number(value: Value) -> Decimal:
    if isinstance(value, int | Decimal):
        return Decimal(value)
    if not _NUMBER.fullmatch(text := text_of(value)):
        raise Unfit(Reason("target.not_number", text=quoted(text)))
    return Decimal(text)


def _too_precise(number: Decimal, holds: Reason) -> Unfit:
    return Unfit(Reason("target.too_precise", holds=holds, number=quoted(text_of(number))))


def _moment(value: Value) -> datetime | None:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    with suppress(ValueError):
        return datetime.fromisoformat(value) if isinstance(value, str) and _ISO_DATE.match(value) else None
    return None


@dataclass
class Whole(Exact):
    """A date counts in Unix time, and is in `zone` if it has none of its own."""

    least: int
    most: int
    zone: tzinfo

    def fit(self, value: Value) -> Value:
        if type(value) is not int:
            if moment := _moment(value):
                value = int((moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp())
            number = _number(_TRUTHS.get(value, value) if isinstance(value, str) else value)
            if number != (value := int(number)):
                raise _too_precise(number, Reason("target.whole_numbers"))
        if not self.least <= value <= self.most:
            raise Unfit(Reason("target.out_of_range", least=self.least, most=self.most, value=quoted(value)))
        return value


@dataclass
class Fixed(Slot):
    precision: int | None
    scale: int
    is_sent_as_text: bool = False

    def fit(self, value: Value) -> Value:
        number = _number(value)
        if self.precision is not None:
            whole, _, places = text_of(number).lstrip("-0").partition(".")
            if len(places.rstrip("0")) > self.scale:
                raise _too_precise(number, Reason("target.decimal_places", scale=self.scale))
            if len(whole) > self.precision - self.scale:
                digits = self.precision - self.scale
                raise Unfit(Reason("target.too_many_digits", digits=digits, number=quoted(number)))
        return native(number) if self.is_sent_as_text else number

    def plain(self, value: Value) -> Value:
        return Decimal(repr(value)) if isinstance(value, float) else value


@dataclass
class Floating(Slot):
    digits: int
    scale: int | None = None

    def fit(self, value: Value) -> Value:
        number = _number(value)
        near = float(number)
        if Decimal(repr(self.plain(near))) != number:
            raise _too_precise(
                number,
                Reason("target.decimal_places", scale=self.scale)
                if self.scale
                else Reason("target.digits", digits=self.digits),
            )
        return near

    def plain(self, value: Value) -> Value:
        if isinstance(value, str | bytes):
            return value
        near = float(f"{float(value):.{self.digits}g}") if self.digits < 15 else float(value)
        return near if self.scale is None else round(near, self.scale)


class Day(Exact):
    def fit(self, value: Value) -> Value:
        moment = _moment(value)
        if moment is None or moment.time() != time():
            raise Unfit(Reason("target.not_date", value=quoted(text_of(value))))
        return moment.date()


@dataclass
class Moment(Exact):
    """The column keeps no zone, or keeps UTC. A moment is sent as the clock in `kept_in` shows it."""

    kept_in: tzinfo
    assumed: tzinfo
    """The zone of a value that has none."""
    places: int = 6

    def fit(self, value: Value) -> Value:
        if (moment := _moment(value)) is None:
            raise Unfit(Reason("target.not_time", value=quoted(text_of(value))))
        if moment.microsecond % 10 ** (6 - self.places):
            raise Unfit(Reason("target.time_too_precise", places=self.places, moment=text_of(moment)))
        if moment.tzinfo is None and self.assumed is self.kept_in:
            return moment
        try:
            return moment.replace(tzinfo=moment.tzinfo or self.assumed).astimezone(self.kept_in).replace(tzinfo=None)
        except OverflowError:
            raise Unfit(Reason("target.time_out_of_range", moment=text_of(moment))) from None

    def plain(self, value: Value) -> Value:
        return value.astimezone(UTC).replace(tzinfo=None) if getattr(value, "tzinfo", None) else value


def native(value: Value) -> Value:
    """As SQLite can hold it. A decimal that a float would round is text."""
    if isinstance(value, Decimal):
        if value == value.to_integral_value() and abs(value) < 2**63:
            return int(value)
        return near if Decimal(repr(near := float(value))) == value else text_of(value)
    return value if isinstance(value, str | int | float) else text_of(value)


@dataclass
class Loose(Exact):
    """A column of SQLite that takes anything. With `reads_numbers`, it makes a number of text that looks like one."""

    reads_numbers: bool
    is_json: bool = False

    def fit(self, value: Value) -> Value:
        sent = to_json(value).decode() if self.is_json else native(value)
        if self.reads_numbers and type(sent) is str and _LIKE_A_NUMBER.fullmatch(sent):
            sent = native(_number(sent))
            # Only as bytes do the digits escape being made a float.
            return sent.encode() if isinstance(sent, str) else sent
        return sent


class LooseMoment(Loose):
    def plain(self, value: Value) -> Value:
        return _moment(value) or value
