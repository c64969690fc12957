"""A report in a few lines, for a terminal."""

from collections.abc import Iterator
from itertools import zip_longest

from webant.errors import quoted
from webant.job.report.report import Report, Sample
from webant.values.codec import Value, text_of
from webant.values.terminal import printable

_EXAMPLES_SHOWN = 6
_COLUMNS_SHOWN = 6


def described(sample: Sample, most: int = _COLUMNS_SHOWN) -> str:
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
    return sample.action + f" {key}" * bool(key) + f": {details}" * bool(details)


def _counts(numbers: dict[str, int], always: tuple[str, ...]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in numbers.items() if n or name in always)


def outputs_of(report: Report) -> Iterator[str]:
    for output in report.outputs:
        yield f"{output.location} ({output.records:,} {output.unit})"
        if output.rows and report.dry_run:
            yield f"  would be: {_counts(output.rows, tuple(output.rows))}"
        elif output.rows and any(output.rows.values()):
            yield f"  rows: {_counts(output.rows, ())}"
        yield from (f"  {described(sample)}" for sample in output.samples)


def summary(report: Report) -> str:
    resumed = ", resumed" * report.resumed
    limit = f", at its {report.limit} limit" if report.limit else ""
    rows = [("Pages", _counts(report.pages, ("read",))), ("Records", _counts(report.records, tuple(report.records)))]
    rows = rows[: 1 + bool(report.by_record or not report.outputs)]
    if report.replayed:
        rows.insert(1, ("", f"{report.replayed:,} of those read were unchanged, and were not downloaded"))
    if report.missing:
        rows.append(("", f"of those not seen, {report.missing:,} gone from the site"))
    if len(report.by_record) > 1:
        rows += [("", f"{name}: {_counts(numbers, ('new',))}") for name, numbers in report.by_record.items()]
    rows += [("Skipped", f"{number:,} {reason}") for reason, number in report.skipped.items()]
    rows += [("Empty", f"{name} has a value in {report.filled[name]:.0%} of records") for name in report.mostly_empty]
    for one in report.examples[:_EXAMPLES_SHOWN]:
        place = f"{report.file}:{one.line}: " if one.line else ""
        where = ", ".join(filter(None, (one.url, f"and {one.count - 1:,} more" * (one.count > 1))))
        rows.append((one.kind.capitalize(), f"{place}{one.message}" + f" ({where})" * bool(where)))
    if report.examples and not report.dry_run:
        rows.append(("", f"all of them are in problems.jsonl and rejected.jsonl in {report.job}"))
    rows += [("Output", line) for line in outputs_of(report)]
    if report.dry_run:
        rows.append(("Note", "this was a dry run: no target was written, and the job is as it was"))
    rows += [("Note", note) for note in report.notes]
    rows += [("Error", failure) for failure in report.failures]
    lines = [f"{report.rule}: {report.status} in {report.seconds:.1f} s{resumed}{limit}"]
    for number, (label, text) in enumerate(rows):
        lines.append(f"  {'' if number and rows[number - 1][0] == label else label:<11}{text}")
    return printable("\n".join(lines))
