from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webant.errors import Mistake
from webant.scheduling.cron import read_cron
from webant.scheduling.recurrence import Timing


def times(line, start, count=3, zone="UTC"):
    timing, moment = Timing.by_cron(line, zone), datetime.fromisoformat(start).replace(tzinfo=ZoneInfo(zone))
    return [f"{one.astimezone(ZoneInfo(zone)):%a %m-%d %H:%M%z}" for one in timing.coming(count, timing.after(moment))]


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 3 * * 0", ["Sun 01-03", "Sun 01-10", "Sun 01-17"]),
        ("0 3 * * 7", ["Sun 01-03", "Sun 01-10", "Sun 01-17"]),
        ("0 3 * * 1-5", ["Fri 01-01", "Mon 01-04", "Tue 01-05"]),
        ("0 3 * * SAT-sun", ["Sat 01-02", "Sun 01-03", "Sat 01-09"]),
        ("0 3 ? * 5-0/2", ["Fri 01-01", "Sun 01-03", "Fri 01-08"]),
        ("0 3 * * sun-sun", ["Sun 01-03", "Sun 01-10", "Sun 01-17"]),
        ("0 3 31 feb mon", ["Mon 02-01", "Mon 02-08", "Mon 02-15"]),
        ("0 3 * * */3", ["Sat 01-02", "Sun 01-03", "Wed 01-06"]),
        ("0 3 5 * mon", ["Mon 01-04", "Tue 01-05", "Mon 01-11"]),
        ("0 3 */2 * mon", ["Mon 01-11", "Mon 01-25", "Mon 02-01"]),
        ("0 3 31 * ?", ["Sun 01-31", "Wed 03-31", "Mon 05-31"]),
        ("0 3 29 feb *", ["Tue 02-29", "Sun 02-29", "Fri 02-29"]),
        ("0 3 1,15 * *", ["Fri 01-01", "Fri 01-15", "Mon 02-01"]),
        ("@weekly", ["Sun 01-03", "Sun 01-10", "Sun 01-17"]),
    ],
)
def test_days_mean_what_they_do_to_cron(line, days):
    assert [one[:9] for one in times(line, "2027-01-01")] == days


def test_a_change_of_the_clocks_neither_drops_nor_doubles_a_run():
    def berlin(line, start, count):
        return [one[4:] for one in times(line, start, count, "Europe/Berlin")]

    assert berlin("30 2 * * *", "2027-03-27", 3) == ["03-27 02:30+0100", "03-28 03:30+0200", "03-29 02:30+0200"]
    assert berlin("30 2,3 * * *", "2027-03-28", 2) == ["03-28 03:30+0200", "03-29 02:30+0200"]
    assert berlin("30 2 * * *", "2027-10-31", 2) == ["10-31 02:30+0200", "11-01 02:30+0100"]
    assert berlin("30 * * * *", "2027-10-31 02:00", 3) == ["10-31 02:30+0200", "10-31 02:30+0100", "10-31 03:30+0100"]


@settings(max_examples=40)
@given(
    st.sets(st.integers(0, 59), min_size=1, max_size=3),
    st.sets(st.integers(0, 6), min_size=1),
    st.sampled_from(["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"]),
    st.sampled_from(["2027-03-13T20:00", "2027-11-06T20:00", "2027-04-03T10:00", "2027-09-04T20:00"]),
    st.integers(0, 12 * 60),
)
def test_an_hourly_line_gives_the_next_minute_that_a_wall_clock_matches(minutes, weekdays, zone, day, later):
    cron = read_cron(f"{','.join(map(str, minutes))} * * * {','.join(map(str, weekdays))}")
    start = datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(minutes=later)

    def matches(moment, offset):
        return (moment + offset).minute in minutes and (moment + offset).isoweekday() % 7 in weekdays

    def offset(moment):
        return moment.astimezone(ZoneInfo(zone)).utcoffset()

    moment = start + timedelta(minutes=1)
    while not matches(moment, offset(moment)):
        moment += timedelta(minutes=1)
    found = cron.after(start, ZoneInfo(zone))
    before = offset(found - timedelta(hours=1))
    was_skipped = before < offset(found) and matches(found, before)
    assert found == moment or (was_skipped and start < found < moment)


@given(st.text("0123456789*/,-? monsu@", max_size=20))
def test_any_text_is_a_cron_line_or_a_mistake(text):
    try:
        assert Timing.by_cron(f"{text} * * * *", "UTC").after(datetime.now(UTC)) > datetime.now(UTC) - timedelta(1)
    except Mistake as mistake:
        assert "cron line" in str(mistake)  # noqa: PT017


@given(st.integers(1, 10**6), st.integers(0, 10**8))
def test_an_interval_keeps_its_step_however_late_it_is_asked(seconds, late):
    due = datetime(2027, 1, 1, tzinfo=UTC)
    found = Timing(seconds).after(due + timedelta(seconds=late), since=due)
    assert found == due + timedelta(seconds=(late // seconds + 1) * seconds)


@pytest.mark.parametrize(
    ("text", "said"),
    [("90m", "every 90 minutes"), ("60 min", "every hour"), ("2 Days", "every 2 days"), ("30s", "every 30 seconds")],
)
def test_intervals(text, said):
    assert str(Timing.every(text)) == said


@pytest.mark.parametrize(
    ("make", "arguments", "said"),
    [
        (Timing.every, ["5"], "no interval"),
        (Timing.every, ["500ms"], "no interval"),
        (Timing.every, ["0h"], "no interval"),
        (Timing.every, ["1 month"], "no interval"),
        (Timing.at, ["24:00"], "no time of day"),
        (Timing.by_cron, ["0 0 3 * * *"], "five fields"),
        (Timing.by_cron, ["*/90 * * * *"], "cannot be the minute"),
        (Timing.by_cron, ["0 22-2 * * *"], "cannot be the hour"),
        (Timing.by_cron, ["0 0 L * *"], "cannot be the day of the month"),
        (Timing.by_cron, ["0 0 30 2 *"], "never comes true"),
        (Timing.by_cron, ["0 0 * * *", "Asia/Shangai"], 'did you mean "Asia/Shanghai"'),
    ],
)
def test_mistakes(make, arguments, said):
    with pytest.raises(Mistake, match=said):
        make(*arguments)
