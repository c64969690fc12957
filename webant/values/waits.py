"""The wait that a Retry-After header asks for."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def seconds_asked(retry_after: str | None, date: str | None, now: datetime) -> float:
    """0 if it cannot be read. A time counts from the answer's Date, since the server's clock may differ from ours."""
    asked = (retry_after or "").strip()
    try:
        if asked.replace(".", "", 1).isdecimal():
            return float(asked)
        moments = [parsedate_to_datetime(asked), parsedate_to_datetime(date) if date else now]
        until, sent = (moment.replace(tzinfo=moment.tzinfo or UTC) for moment in moments)
    except (ValueError, OverflowError):
        return 0.0
    return max((until - sent).total_seconds(), 0.0)
