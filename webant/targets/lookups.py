"""The values of <column query>: one SELECT each, on a connection that cannot write."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

import sqlalchemy as sa

from webant.drivers.database_errors import cause_of
from webant.errors import Mistake, Trouble, Unreadable
from webant.language.model import TargetColumn
from webant.language.queries import bound_query, names_bound_in
from webant.language.templates import look_up
from webant.reasons import Reason
from webant.targets.link import Link, Unfit
from webant.targets.slots import native
from webant.values.codec import Names, Value, pack, text_of, whole_number

_REMEMBERED = 100_000


class Lookups:
    """`unmade` names tables that a real run would have made by now. One that is not there counts as empty."""

    def __init__(self, url: str, unmade: Sequence[str] = ()) -> None:
        self._url, self._unmade = url, unmade
        self._link: Link | None = None
        self._answers: dict[tuple[str, bytes], Value] = {}

    def forget(self) -> None:
        """The tables may have changed."""
        self._answers.clear()

    def release(self) -> None:
        """After some calls of `value`, which share a transaction: it must hold no lock while rows are written."""
        if self._link:
            self._link.release()

    def check(self, column: TargetColumn) -> None:
        """Raises Mistake if the query cannot run."""
        try:
            self.value(column, {})
        except Unreadable:
            return
        except Trouble as trouble:
            if cause_of(trouble) != "locked":
                raise Mistake(Reason.of(trouble)) from None

    def value(self, column: TargetColumn, names: Names) -> Value:
        """None if no row matches. Raises Unreadable for a fault of this record, and Trouble for any other."""
        assert column.query
        bound = {name: look_up(names, name) for name in names_bound_in(column.query)}
        question = column.query, pack(bound)
        if question not in self._answers:
            if len(self._answers) >= _REMEMBERED:
                self.forget()
            self._answers[question] = self._ask(column, bound)
        answers = self._answers[question]
        if len(answers) > 1:
            raise Unreadable(Reason("target.query_ambiguous", name=column.name))
        return answers[0] if answers else None

    def _ask(self, column: TargetColumn, bound: dict[str, Value]) -> list[Value]:
        query = sa.text(f"SELECT DISTINCT * FROM (\n{bound_query(column.query or '')}\n) AS found LIMIT 2")
        subject = Reason("target.query_of_column", name=column.name, line=column.line)
        try:
            link = self._link = self._link or Link(self._url, read_only=True)
            sent = {name: _sent(value, link.dialect) for name, value in bound.items()}

            def ask(connection: sa.Connection) -> tuple[int, Sequence[sa.Row[Value]]]:
                # Without SQLAlchemy's casts, PostgreSQL reads a text as the column that it is compared with.
                binds = (sa.bindparam(name, value, sa.types.NullType()) for name, value in sent.items())
                result = connection.execute(query.bindparams(*binds))
                return len(result.keys()), result.all()

            width, rows = link.run(ask, again=True, lingers=True)
        except Unfit as error:
            raise Unreadable(Reason("target.query_failed", subject=subject, error=error)) from None
        except (Trouble, Mistake) as error:
            # A Mistake means that the whole SQLite file is still to be made.
            lacking = column.query if isinstance(error, Mistake) else cause_of(error) == "no table" and str(error)
            if lacking and any(table.lower() in lacking.lower() for table in self._unmade):
                return []
            raise Trouble(Reason("target.query_failed", subject=subject, error=error)) from error
        if width != 1:
            raise Trouble(Reason("target.query_too_wide", subject=subject, width=width))
        return [_received(row[0]) for row in rows]

    def close(self) -> None:
        if self._link:
            self._link.close()


def _sent(value: Value, dialect: str) -> Value:
    if value is None or dialect == "sqlite":
        return None if value is None else native(value)
    if dialect == "postgresql":
        return text_of(value).replace("\0", "\ufffd")
    return text_of(value) if isinstance(value, list | dict) else value


def _received(value: Value) -> Value:
    if isinstance(value, float | Decimal):
        number = Decimal(str(value))
        return number if number.is_finite() else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if type(value) is int:
        return whole_number(str(value))
    return value if value is None or isinstance(value, str | bool | date) else str(value)
