"""What was read from a PDF or an MP3."""

from dataclasses import dataclass, field

from webant.values.codec import Value


@dataclass(frozen=True)
class Media:
    kind: str
    """One of pdf, mp3 and other."""
    values: dict[str, Value] = field(default_factory=dict)
    """Only those that are known, by their names in `auto`."""
    links: list[str] = field(default_factory=list)
    """A PDF's links in order, once each, as written."""
    fault: str | None = None
    """Why values are lacking. Those that could be read are given all the same."""
