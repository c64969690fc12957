"""A report in a few lines, for a terminal."""

from collections.abc import Iterator
from itertools import zip_longest

from webant.errors import quoted
from webant.job.frontier.limits import limit_reason
from webant.job.report.report import Example, Report, Sample
from webant.reasons import Reason, word
from webant.values.codec import Value, text_of
from webant.values.terminal import printable

_EXAMPLES_SHOWN = 6
_COLUMNS_SHOWN = 6


def described(sample: Sample, most: int = _COLUMNS_SHOWN) -> Reason:
    def shown(value: Value, start: int = 0) -> str:
        text = "..." * bool(start) + text_of(value)[start:]
        return "null" if value is None else quoted(text) if isinstance(value, str | list | dict) else text_of(value)

    def change(name: str) -> str:
        if name not in sample.old:
            return f"{name} {shown(sample.new[name])}"
        old, new = sample.old[name], sample.new[name]
        alike = next((n for n, (a, b) in enumerate(zip_longest(text_of(old), text_of(new))) if a != b), 0)
        start = alike - 20 if alike > 50 else 0
        return f"{name} {shown(old, start)} -> {shown(new, start)}"

    key = ", ".join(f"{name} {shown(value)}" for name, value in sample.key.items())
    details = sample.reason or ", ".join(map(change, [name for name in sample.new if name not in sample.key][:most]))
    head = Reason.joined([word(sample.action), key], " ")
    return Reason("common.at", place=head, reason=details) if details else head


def _counts(numbers: dict[str, int], always: tuple[str, ...]) -> Reason:
    parts = [Reason("summary.count", count=n, what=word(name)) for name, n in numbers.items() if n or name in always]
    return Reason("summary.list", parts=parts)


def outputs_of(report: Report) -> Iterator[Reason]:
    for output in report.outputs:
        yield Reason("summary.output", location=output.location, count=output.records, unit=word(output.unit))
        if output.rows and report.dry_run:
            yield Reason("summary.would_be", rows=_counts(output.rows, tuple(output.rows)))
        elif output.rows and any(output.rows.values()):
            yield Reason("summary.rows", rows=_counts(output.rows, ()))
        yield from (Reason("summary.sample", sample=described(sample)) for sample in output.samples)


def _example(one: Example, file: str) -> Reason:
    message = Reason("common.at_line", file=file, line=one.line, reason=one.message) if one.line else one.message
    places = [one.url] * bool(one.url) + [Reason("summary.more", count=one.count - 1)] * (one.count > 1)
    return Reason("summary.where", message=message, places=places) if places else message


def _rows(report: Report) -> Iterator[tuple[str, Reason]]:
    yield "pages", _counts(report.pages, ("read",))
    if report.replayed:
        yield "", Reason("summary.replayed", count=report.replayed)
    if report.by_record or not report.outputs:
        yield "records", _counts(report.records, tuple(report.records))
    if report.missing:
        yield "", Reason("summary.gone", count=report.missing)
    for name, numbers in report.by_record.items() if len(report.by_record) > 1 else ():
        yield "", Reason("common.at", place=name, reason=_counts(numbers, ("new",)))
    for reason, count in report.skipped.items():
        yield "skipped", Reason.joined([f"{count:,}", reason], " ")
    for name in report.mostly_empty:
        yield "empty", Reason("summary.filled", name=name, share=report.filled[name])
    yield from ((one.kind, _example(one, report.file)) for one in report.examples[:_EXAMPLES_SHOWN])
    if report.examples and not report.dry_run:
        yield "", Reason("summary.see_files", job=report.job)
    yield from (("output", line) for line in outputs_of(report))
    yield from (("note", note) for note in [Reason("summary.dry_run")] * report.dry_run + report.notes)
    yield from (("error", failure) for failure in report.failures)


def summary(report: Report) -> Reason:
    head = [Reason("summary.head", rule=report.rule, status=word(report.status), seconds=report.seconds)]
    head += [Reason("summary.resumed")] * report.resumed
    head += [Reason("summary.at_limit", limit=limit_reason(report.limit))] if report.limit else []
    lines, last = [Reason("summary.list", parts=head)], None
    for label, text in _rows(report):
        lines.append(Reason("summary.row", label="" if label == last else word(label), text=text))
        last = label
    return Reason.joined(lines).with_texts(printable)
