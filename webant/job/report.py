"""What a run did: report.json, rejected.jsonl and problems.jsonl."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import orjson

from webant.extraction.results import Problem
from webant.language.records import RecordKind
from webant.store.records import Stored
from webant.targets.atomic import Replacement
from webant.values.codec import Value, is_empty, to_json

COUNTS = ("new", "changed", "unchanged", "duplicate", "rejected", "not_seen")
PAGE_FAULTS = ("dead", "refused", "failed")
_EXAMPLES = 20
_OF_RECORDS = ("rejected", "conflict")


@dataclass(slots=True)
class Output:
    location: str
    records: int


@dataclass(slots=True)
class Example:
    """One problem, standing for the `count` of its kind and line."""

    kind: str
    line: int
    url: str
    message: str
    count: int = 1


@dataclass(slots=True)
class Report:
    rule: str
    file: str
    job: str
    run: int
    started: str
    resumed: bool
    status: str = "complete"
    """complete, failed or interrupted."""
    exit_code: int = 0
    failures: list[str] = field(default_factory=list)
    seconds: float = 0.0
    limit: str | None = None
    pages: dict[str, int] = field(default_factory=dict)
    bytes: int = 0
    records: dict[str, int] = field(default_factory=dict)
    by_record: dict[str, dict[str, int]] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    filled: dict[str, float] = field(default_factory=dict)
    """The share of this run's records that have a value, by record.field."""
    mostly_empty: list[str] = field(default_factory=list)
    problems: dict[str, int] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)

    def found(self, record: str) -> int:
        return sum(self.by_record[record][count] for count in ("new", "changed", "unchanged"))

    def save(self, folder: Path) -> None:
        with Replacement(folder / "report.json") as replacement:
            replacement.file.write(to_json(self, indent=True) + b"\n")


def fill_rates(records: Iterable[Stored], kinds: dict[str, RecordKind]) -> dict[str, float]:
    had: Counter[str] = Counter()
    filled: Counter[str] = Counter()

    def count(path: str, kind: RecordKind, rows: list[Value]) -> None:
        for name, member in kind.members.items():
            values = [value for row in rows if isinstance(row, dict) and not is_empty(value := row.get(name))]
            had[f"{path}.{name}"] += len(rows)
            filled[f"{path}.{name}"] += len(values)
            if isinstance(member, RecordKind):
                count(f"{path}.{name}", member, [row for value in values if isinstance(value, list) for row in value])

    iterator = iter(records)
    while some := list(islice(iterator, 200)):
        for name, kind in kinds.items():
            count(name, kind, [orjson.loads(record.data) for record in some if record.name == name])
    return {path: filled[path] / total for path, total in had.items() if total}


def write_problems(problems: Iterable[Problem], folder: Path, report: Report) -> None:
    """Write every problem out, count them into the report, and keep an example for each kind and line."""
    examples: dict[tuple[str, int], Example] = {}
    counts: Counter[str] = Counter()
    with Replacement(folder / "rejected.jsonl") as rejected, Replacement(folder / "problems.jsonl") as others:
        for kind, url, line, message, record, data in problems:
            counts[kind] += 1
            entry = {"kind": kind, "url": url or None, "line": line or None, "reason": message}
            if record or data:
                entry |= {"record": record, "fields": data}
            (rejected if kind in _OF_RECORDS else others).file.write(to_json(entry) + b"\n")
            if kind in _OF_RECORDS:
                report.records["rejected"] += 1
                if record in report.by_record:
                    report.by_record[record]["rejected"] += 1
            if (kind, line) in examples:
                examples[kind, line].count += 1
            elif len(examples) < _EXAMPLES and kind != "skipped":
                examples[kind, line] = Example(kind, line, url, message)
    report.problems = dict(counts)
    report.examples = list(examples.values())
    report.pages |= {kind: counts[kind] for kind in PAGE_FAULTS}
