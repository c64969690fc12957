"""A rule's starts, with their ranges counted out only as far as they are needed."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from math import prod

from webant.errors import Unreadable, quoted
from webant.extraction.asking import make_ask
from webant.extraction.plan import Plan
from webant.extraction.results import Ask
from webant.language.checks import url_problem
from webant.language.faults import Fault, FaultyRule
from webant.language.model import Range, Start
from webant.language.operations import printf
from webant.language.templates import Template
from webant.store.visits import StartPlace
from webant.values import urls
from webant.values.codec import Names, Value, text_of

_STEP = re.compile(r"([+-]?\d{1,9})\s*(d|days?|w|weeks?|m|months?|y|years?)?", re.IGNORECASE)


class Counter:
    """One <range>. `length` is None when it has no end."""

    def __init__(self, item: Range, names: Names) -> None:
        self.name = item.name
        self._format = item.format
        written = text_of(item.first.value(names)).strip()
        self._first = _bound(written)
        self._width = len(written) if written.startswith("0") else 0
        last = _bound(text_of(item.last.value(names)).strip()) if item.last else None
        if last is not None and type(last) is not type(self._first):
            raise Unreadable("from and to are a number and a date; make both the same")
        self._step, self._in_months = self._read_step(item.step, names, last is not None and last < self._first)  # type: ignore[operator]
        self.length = None if last is None else self._distance(last) // self._step + 1
        if self.length is not None and self.length < 1:
            raise Unreadable("the step leads away from the end; change its sign")
        self[0]

    def _read_step(self, step: Template | None, names: Names, falls: bool) -> tuple[int, bool]:
        value = step.value(names) if step else -1 if falls else 1
        found = _STEP.fullmatch(str(value.days) if isinstance(value, timedelta) else text_of(value).strip())
        if not found or not int(found[1]) or (found[2] and isinstance(self._first, int)):
            raise Unreadable(
                f'the step {quoted(value)} cannot be counted by; write a whole number, or for dates "1 month"'
            )
        unit = (found[2] or "d")[0].lower()
        return int(found[1]) * {"d": 1, "w": 7, "m": 1, "y": 12}[unit], unit in "my"

    def _distance(self, last: Value) -> int:
        first = self._first
        if isinstance(first, int):
            return int(last - first)
        if not self._in_months:
            return int((last - first).days)
        months = (last.year - first.year) * 12 + last.month - first.month
        return int(
            months - (self._step > 0 and self._month(months) > last) + (self._step < 0 and self._month(months) < last)
        )

    def _month(self, months: int) -> date:
        from calendar import monthrange

        assert isinstance(self._first, date)
        year, month = divmod(self._first.year * 12 + self._first.month - 1 + months, 12)
        return date(year, month + 1, min(self._first.day, monthrange(year, month + 1)[1]))

    def __getitem__(self, index: int) -> Value:
        offset = index * self._step
        try:
            if isinstance(self._first, date):
                day = self._month(offset) if self._in_months else self._first + timedelta(offset)
                return day.strftime(self._format) if self._format else day
            number = self._first + offset
            if self._format:
                padding = re.fullmatch("0+", self._format)
                return printf(
                    f"%0{len(self._format)}d"
                    if padding
                    else self._format
                    if "%" in self._format
                    else f"%{self._format}",
                    number,
                )
            return str(number).zfill(self._width) if self._width > 1 else number
        except (ValueError, TypeError, OverflowError) as error:
            raise Unreadable(
                'the range cannot be counted or written so; use a format such as "%03d" or "%Y%m%d"'
            ) from error


def _bound(text: str) -> int | date:
    try:
        return int(text) if re.fullmatch(r"[+-]?\d{1,18}", text) else datetime.fromisoformat(text).date()
    except ValueError:
        raise Unreadable(f"{quoted(text)} is no whole number or date; write one such as 1 or 2026-01-31") from None


class Starts:
    """Making this checks every start with the params' values, and raises FaultyRule."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.starts = plan.rule.starts
        self._counters: list[list[Counter]] = []
        self.first_urls: list[str] = []
        faults = []
        for number, start in enumerate(self.starts):
            line = start.line
            try:
                counters: list[Counter] = []
                self._counters.append(counters)
                for item in start.ranges:
                    line = item.line
                    counters.append(Counter(item, plan.names))
                line = start.line
                if ask := self.ask(StartPlace(number, 0)):
                    self.first_urls.append(ask.url)
            except Unreadable as error:
                # Only webant try goes on without every param.
                if all(plan.names.get(param.name, "") is not None for param in plan.rule.params):
                    faults.append(Fault(line, str(error)))
        if faults:
            raise FaultyRule(plan.rule.file, faults)

    def places(self, skip: int) -> Iterator[StartPlace]:
        """Every start in order, after the first `skip`. An open-ended range gives only its first step."""
        for number, counters in enumerate(self._counters):
            count = prod(counter.length or 1 for counter in counters)
            yield from (StartPlace(number, combination) for combination in range(skip, count))
            skip = max(0, skip - count)

    def is_open_ended(self, place: StartPlace) -> bool:
        return any(counter.length is None for counter in self._counters[place.start])

    def values(self, place: StartPlace) -> dict[str, Value]:
        """The last range changes fastest."""
        values, rest = {}, place.combination
        for counter in reversed(self._counters[place.start]):
            rest, index = divmod(rest, counter.length) if counter.length else (rest, place.step)
            values[counter.name] = counter[index]
        return values

    def ask(self, place: StartPlace) -> Ask | None:
        """None if the URL needs a null. With `form`, this fetches the form's page."""
        start: Start = self.starts[place.start]
        names = {**self._plan.names, **self.values(place)}
        encoding = self._plan.pages[start.page].codec
        written = start.url.value(names, encoding)
        if written is None:
            return None
        if problem := url_problem(written):
            raise Unreadable(problem)
        url = urls.absolute(written, encoding)
        assert url is not None
        return Ask(url) if start.form else make_ask(url, start.sending, names, encoding)
