"""The last line of a job's log, which tells a failed run from a good one. scrapyd calls both finished."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass

from webant.reasons import Reason
from webant.values.codec import Value, from_json, to_json

_MARK = b"webant-result "


@dataclass(frozen=True, slots=True)
class Result:
    jobid: str
    status: str
    """complete, failed, interrupted, or refused if the rule or the arguments are wrong."""
    exit_code: int
    summary: Reason
    report: dict[str, Value] | None = None
    """As in report.json, if the run began."""

    @property
    def tells_the_end(self) -> bool:
        """Whether it is the result of the whole run, and not of a node that has dropped out of it."""
        return self.status == "complete" or bool(self.report and self.report["outputs"])

    def for_log(self) -> bytes:
        written = to_json(asdict(self) | {"reason": self.summary.stored()})
        return self.summary.encode(errors="backslashreplace") + b"\n" + _MARK + written + b"\n"


def find_result(log: Iterable[bytes], jobid: str) -> Result | None:
    """None for a job that was killed. A line that a site has got into the log lacks the job's id."""
    found = None
    for line in log:
        if line.startswith(_MARK):
            with suppress(ValueError, TypeError, KeyError):
                written = from_json(line.removeprefix(_MARK))
                if written["jobid"] == jobid:
                    # A node with webant 0.2 writes only the English.
                    written["summary"] = Reason.restored(str(written.get("reason", written["summary"])))
                    found = Result(**{name: written[name] for name in Result.__slots__})
    return found
