"""One run of a rule in its job folder, from taking the lock to the report."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from datetime import datetime
from hashlib import md5
from pathlib import Path

from filelock import FileLock, Timeout

from webant.errors import Mistake, Trouble
from webant.extraction.plan import Plan
from webant.job.addresses import AddressGuard
from webant.job.expectations import shortfalls
from webant.job.frontier import Frontier
from webant.job.options import Options, Pace
from webant.job.params import typed_params, with_defaults
from webant.job.publishing import Publisher
from webant.job.report import COUNTS, Output, Report, fill_rates, write_problems
from webant.job.site import Site
from webant.job.starts import Starts
from webant.language.model import Rule
from webant.store.database import connect, explained
from webant.store.records import RecordStore
from webant.store.runs import begin_run, finish_run
from webant.store.tally import Tally
from webant.store.visits import Version, VisitStore
from webant.targets.driver import Row
from webant.values.codec import to_json

_MOSTLY_EMPTY = 0.5


def _now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


class Run:
    """Making one raises Mistake for wrong arguments, before anything is written, and Trouble for a busy folder."""

    def __init__(self, rule: Rule, given: Mapping[str, str], options: Options) -> None:
        self.rule = rule
        typed = typed_params(rule, given, options.params_file)
        params = with_defaults(rule, typed)
        guard = AddressGuard(typed.values(), options.allow)
        self._compile(params, guard, _now())
        self.pace = Pace(options, rule.limits)
        self.folder = Path(options.out or Path("out", rule.name))
        self.report: Report | None = None
        self.trouble: str | None = None
        """What made the run stop before its end."""
        self.reached_end = False
        self.is_finished = False
        self.failures: list[str] = []
        self._uncommitted: set[bytes] = set()
        with ExitStack() as resources, self.explained():
            resources.enter_context(self._lock())
            self._db = resources.enter_context(closing(connect(self.folder / "state.db")))
            params_digest = md5(to_json(params, sort=True)).hexdigest()
            self.stored = begin_run(self._db, rule.digest, params_digest, self.plan.setting.now, fresh=options.fresh)
            if self.stored.is_resumed:
                self._compile(params, guard, self.stored.started)
            self.site.boundary.origins.update(self.stored.progress.origins)
            self._visits = VisitStore(self._db, self.stored)
            self._records = RecordStore(self._db, self.stored.id)
            database = options.database or f"sqlite:///{self.folder / 'data.db'}"
            self.publisher = Publisher(self.plan, self.folder, database, self._db, self._records)
            resources.callback(self.publisher.close)
            # Twice as many as may be in flight, so that the next is ready while an answer is being read.
            width = 2 * self.pace.concurrency
            self.frontier = Frontier(
                self.plan, self.site, self.starts, self.stored, self._visits, width, self._committed
            )
            self._resources = resources.pop_all()

    def _compile(self, params: Mapping[str, str], guard: AddressGuard, now: datetime) -> None:
        self.plan = Plan(self.rule, params, now)
        self.starts = Starts(self.plan)
        self.site = Site(self.plan, guard)
        for url in self.starts.first_urls:
            self.site.boundary.add_start(url)

    def _lock(self) -> AbstractContextManager[object]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise Mistake(
                f"the job folder {self.folder} is a file, or lies under one; choose another with --out"
            ) from None
        try:
            return FileLock(self.folder / "run.lock").acquire(blocking=False)
        except Timeout:
            raise Trouble(
                f"another run is using {self.folder}; wait for it, or choose another folder with --out"
            ) from None

    def explained(self) -> AbstractContextManager[None]:
        """Raises Trouble for a fault of the disk or the store."""
        return explained(self.folder / "state.db")

    def is_duplicate(self, digest: bytes) -> bool:
        """Whether this run has a record with this MD5 already."""
        return digest in self._uncommitted or self._visits.has_version(digest)

    def keep(self, version: Version) -> None:
        self._uncommitted.add(version.digest)

    def _committed(self, versions: list[Version]) -> None:
        self._uncommitted.difference_update(version.digest for version in versions)
        self.publisher.committed(versions)

    def conclude(self) -> Report:
        """Publish and report. The run is finished only if it reached its end and every target has its records."""
        report = self.report = Report(
            self.rule.name,
            self.rule.file,
            str(self.folder),
            self.stored.id,
            self.stored.started.isoformat(),
            self.stored.is_resumed,
        )
        reached_end, troubles = self.reached_end, [self.trouble] if self.trouble else []
        report.pages, report.records = {"read": self.frontier.pages}, dict.fromkeys(COUNTS, 0)
        try:
            with self.explained():
                self.frontier.commit()
                troubles += self._publish_and_count(report)
                lost_starts = Tally(self._db, self.stored.id).lost_starts()
                report.failures += [
                    *self.failures,
                    *(shortfalls(self.rule, report, lost_starts) if reached_end else ()),
                ]
                if reached_end and not troubles:
                    finish_run(self._db, self.stored, _now(), 1 if report.failures else 0)
                    self.is_finished = True
        except Trouble as trouble:
            troubles.append(str(trouble))
        report.seconds = round(self.frontier.seconds, 2)
        report.failures += dict.fromkeys(troubles)
        if not (reached_end or troubles):
            report.failures.append("the run was stopped before its end; the same command continues it")
        self.fail(None, "failed" if reached_end or troubles else "interrupted")
        return report

    def fail(self, failure: str | None, status: str = "failed") -> None:
        """Add a failure to the report, if there is one, and save the report."""
        report = self.report
        assert report is not None
        report.failures += [failure] if failure else []
        if report.failures:
            report.status, report.exit_code = status, 1
        # On a full disk the summary still says what happened.
        with suppress(OSError):
            report.save(self.folder)

    def _publish_and_count(self, report: Report) -> list[str]:
        kinds, tally = self.plan.kinds, Tally(self._db, self.stored.id)
        duplicates = self._records.settle({name: kind.key for name, kind in kinds.items()})
        outlets, troubles = self.publisher.publish_all(found_something=bool(duplicates))
        for outlet in outlets:
            tally.add(outlet.problems)
            report.outputs.append(Output(outlet.target.location, outlet.written))
            if outlet.problems and not outlet.written:
                report.failures.append(f"{outlet.target.location} took no record: {outlet.problems[0].message}")
        for name in kinds:
            counts = self._records.counts(name) | {"duplicate": duplicates.get(name, 0), "rejected": 0}
            report.by_record[name] = {count: counts[count] for count in COUNTS}
        report.records = {count: sum(counts[count] for counts in report.by_record.values()) for count in COUNTS}
        report.pages["read"], report.bytes = tally.read()
        write_problems(tally.problems(), self.folder, report)
        report.pages["waiting"] = tally.waiting()
        report.skipped, report.limit = tally.skipped(), self.stored.progress.limit
        report.filled = fill_rates(self._records.in_order(this_run=True), kinds)
        report.mostly_empty = [name for name, share in report.filled.items() if share < _MOSTLY_EMPTY]
        return troubles

    def rows(self) -> Iterator[Row]:
        """After `conclude`: the records of this run, in the site's order."""
        for name, identity, data in self._records.in_order(this_run=True):
            yield Row(self.plan.kinds[name], identity, data)

    def close(self) -> None:
        self._resources.close()
