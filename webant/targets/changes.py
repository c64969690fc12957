"""What a write does to a target, for those that can tell beforehand."""

from collections.abc import Callable, Container, Sequence
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from webant.targets.driver import Refusal, Row
from webant.values.codec import Value


class Change(NamedTuple):
    action: Literal["inserted", "changed", "deleted"]
    row: Row
    columns: dict[str, tuple[Value, Value]]
    """The old and the new value of each column that changes in a row that stays."""


Outcome = tuple[list[Change], list[Refusal]]


@runtime_checkable
class Merging(Protocol):
    """A live target that shares its rows with others, so that the job must know which of them it wrote."""

    def merge(self, rows: Sequence[Row], claim: Callable[[list[Row]], None] | None, frozen: Container[str]) -> Outcome:
        """Like `write`. `claim` is given the rows that differ before they are committed. With None, nothing is.

        A row whose identity is in `frozen` may be inserted, but not changed.
        """

    def withdraw(self, rows: Sequence[Row], *, is_dry: bool) -> Outcome:
        """Like `remove`. The rows have only their keys."""
