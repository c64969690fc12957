"""A report in a few lines, for a terminal."""

import re

from webant.job.report import Report

_CONTROL = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_EXAMPLES_SHOWN = 6


def printable(text: str) -> str:
    """Collected text with nothing left in it that a terminal would act on."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def summary(report: Report) -> str:
    def counts(numbers: dict[str, int], always: tuple[str, ...]) -> str:
        return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in numbers.items() if n or name in always)

    resumed = ", resumed" * report.resumed
    limit = f", at its {report.limit} limit" if report.limit else ""
    rows = [("Pages", counts(report.pages, ("read",))), ("Records", counts(report.records, tuple(report.records)))]
    if report.replayed:
        rows.insert(1, ("", f"{report.replayed:,} of those read were unchanged, and were not downloaded"))
    if report.missing:
        rows.append(("", f"{report.missing:,} of those not seen are now missing"))
    if len(report.by_record) > 1:
        rows += [("", f"{name}: {counts(numbers, ('new',))}") for name, numbers in report.by_record.items()]
    rows += [("Skipped", f"{number:,} {reason}") for reason, number in report.skipped.items()]
    rows += [("Empty", f"{name} has a value in {report.filled[name]:.0%} of records") for name in report.mostly_empty]
    for one in report.examples[:_EXAMPLES_SHOWN]:
        place = f"{report.file}:{one.line}: " if one.line else ""
        where = ", ".join(filter(None, (one.url, f"and {one.count - 1:,} more" * (one.count > 1))))
        rows.append((one.kind.capitalize(), f"{place}{one.message}" + f" ({where})" * bool(where)))
    if report.examples:
        rows.append(("", f"all of them are in problems.jsonl and rejected.jsonl in {report.job}"))
    rows += [("Output", f"{output.location} ({output.records:,} records)") for output in report.outputs]
    rows += [("Note", note) for note in report.notes]
    rows += [("Error", failure) for failure in report.failures]
    lines = [f"{report.rule}: {report.status} in {report.seconds:.1f} s{resumed}{limit}"]
    for number, (label, text) in enumerate(rows):
        lines.append(f"  {'' if number and rows[number - 1][0] == label else label:<11}{text}")
    return printable("\n".join(lines))
