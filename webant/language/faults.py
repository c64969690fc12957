"""What is wrong with a rule, and where."""

from collections.abc import Iterable
from dataclasses import dataclass

from webant.errors import Mistake
from webant.reasons import Reason


@dataclass(frozen=True, order=True, slots=True)
class Fault:
    """`message` reads "what is wrong; what to write instead"."""

    line: int
    message: Reason


class FaultyRule(Mistake):
    """Every fault of one rule, in line order."""

    def __init__(self, file: str, faults: Iterable[Fault]) -> None:
        self.file = file
        self.faults = sorted(set(faults))
        lines = (Reason("common.at_line", file=file, line=one.line, reason=one.message) for one in self.faults)
        super().__init__(Reason.joined(lines))


class Invalid(ValueError):
    """A selector, pattern or template does not compile. The message includes the remedy."""

    def __init__(self, message: Reason, line: int = 0) -> None:
        super().__init__(message)
        self.line = line
        """Of a template, counted from 0."""
