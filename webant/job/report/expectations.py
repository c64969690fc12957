"""Whether a run that has reached its end was a healthy one."""

from collections.abc import Iterator

from webant.extraction.plan import Plan
from webant.job.report.report import PAGE_FAULTS, Report
from webant.language.model import Noting, Record
from webant.reasons import Reason

_MOST_REFUSED = 0.05


def shortfalls(
    plan: Plan,
    report: Report,
    counts: dict[str, int],
    lost_starts: list[tuple[int, str, Reason]],
    found_something: bool,
) -> Iterator[Reason]:
    """`counts` has the number of records that the run found, for the names that are known by now."""
    rule = plan.rule
    for number, url, reason in lost_starts:
        yield Reason("run.start_unread", file=rule.file, line=rule.starts[number].line, url=url, reason=reason)
    if lost_starts and not (report.pages["read"] or report.pages["suspect"]):
        return
    pages = report.pages
    asked = pages["read"] + sum(pages[kind] for kind in PAGE_FAULTS)
    # To a rule that only checks links, pages that cannot be had are the result.
    needs_pages = any(
        isinstance(one, Record) or (isinstance(one, Noting) and one.kind != "links") for one in rule.filters()
    )
    refused, suspect = pages["refused"] * needs_pages, pages["suspect"]
    if refused + suspect > asked * _MOST_REFUSED:
        if refused:
            yield Reason("run.pages_refused", refused=refused, asked=asked)
        if suspect:
            yield Reason("run.pages_suspect", suspect=suspect, asked=asked, job=report.job)
    if needs_pages and pages["failed"] and all(expect.failed is None for expect in rule.expects):
        yield Reason("run.pages_failed", pages=pages["failed"], asked=asked, job=report.job)
    if not (found_something or plan.uses_last_run or suspect) and all(expect.least is None for expect in rule.expects):
        if any(start.is_hostlist for start in rule.starts) and not asked:
            yield Reason("run.no_host", job=report.job)
        else:
            yield Reason("run.no_record")
    for expect in rule.expects:
        place = f"{rule.file}:{expect.line}"
        if expect.failed is not None and pages["failed"] > asked * expect.failed:
            yield Reason(
                "run.expects_fewer_failures",
                place=place,
                pages=pages["failed"],
                asked=asked,
                failed=expect.failed * 100,
            )
        if expect.record not in counts:
            continue
        found = counts[expect.record]
        if expect.least is not None and found < expect.least:
            yield Reason("run.expects_more", place=place, found=found, record=expect.record, least=expect.least)
        if expect.most is not None and found > expect.most:
            yield Reason("run.expects_fewer", place=place, found=found, record=expect.record, most=expect.most)
        share = report.filled.get(f"{expect.record}.{expect.field}")
        if expect.filled is not None and share is not None and share < expect.filled:
            yield Reason("run.expects_filled", place=place, field=expect.field, share=share, filled=expect.filled * 100)
