"""A host's priority and limits, as they are typed."""

import re
import unicodedata
from typing import Self

from pydantic import BaseModel

from webant.console.words import _
from webant.errors import Mistake, quoted
from webant.reasons import Reason
from webant.sitewide.index.host_admin import pattern_fault
from webant.sitewide.index.hostlist import HostRow


class HostForm(BaseModel):
    """Its members have the names of their columns. An empty limit is none."""

    hosts: str = ""
    priority: str = ""
    max_pages: str = ""
    max_level: str = ""
    max_seconds: str = ""
    max_bytes: str = ""
    max_HTTP_errors: str = ""
    include_pages_regex: str = ""
    exclude_pages_regex: str = ""

    @classmethod
    def of(cls, row: HostRow) -> Self:
        unset = {name: (None, -1 if name == "max_level" else 0) for name in cls.labels()}
        return cls(**{name: str(row[name]) for name in unset if row[name] not in unset[name]})

    @staticmethod
    def labels() -> dict[str, str]:
        return {
            "priority": _("Priority"),
            "max_pages": _("Pages in a run"),
            "max_level": _("Links from its start"),
            "max_seconds": _("Seconds in a run"),
            "max_bytes": _("Bytes in a run"),
            "max_HTTP_errors": _("Errors in a run"),
            "include_pages_regex": _("Follow only"),
            "exclude_pages_regex": _("Never follow"),
        }

    def values(self) -> dict[str, object]:
        """Raises Mistake."""
        values: dict[str, object] = {}
        for name, label in self.labels().items():
            typed = getattr(self, name).strip()
            if not typed:
                values[name] = 0 if name == "priority" else None
            elif not name.endswith("_regex"):
                values[name] = _whole(typed, label, is_signed=name == "priority")
            elif fault := pattern_fault(typed):
                raise Mistake(Reason("common.at", place=label, reason=fault))
            else:
                values[name] = typed
        return values


def _whole(typed: str, label: str, *, is_signed: bool) -> int:
    text = unicodedata.normalize("NFKC", typed)
    if not re.fullmatch("-?" * is_signed + r"(?:\d{1,18}|\d{1,3}(?:,\d{3}){1,5})", text):
        message = _("%(label)s: %(value)s will not do. Write a whole number such as 100, or leave it empty.")
        raise Mistake(message % {"label": label, "value": quoted(typed)})
    return int(text.replace(",", ""))
