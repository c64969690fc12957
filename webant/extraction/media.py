"""What was read from a PDF or an MP3."""

from dataclasses import dataclass, field, replace

from webant.reasons import Reason
from webant.values.codec import Value


@dataclass(frozen=True)
class Media:
    kind: str
    """One of pdf, mp3 and other."""
    values: dict[str, Value] = field(default_factory=dict)
    """Only those that are known, by their names in `auto`."""
    links: list[str] = field(default_factory=list)
    """A PDF's links in order, once each, as written."""
    fault: Reason | None = None
    """Why values are lacking. Those that could be read are given all the same."""

    def as_data(self) -> dict[str, Value]:
        """For `pack`."""
        return vars(self) | {"fault": self.fault and self.fault.as_data()}

    @classmethod
    def from_data(cls, data: dict[str, Value]) -> "Media":
        """A file that an older webant kept has its fault as plain text."""
        media = cls(**data)
        return replace(media, fault=Reason.of(media.fault)) if media.fault else media
