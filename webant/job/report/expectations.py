"""Whether a run that has reached its end was a healthy one."""

from collections.abc import Iterator

from webant.extraction.plan import Plan
from webant.job.report.report import PAGE_FAULTS, Report
from webant.language.model import Noting, Record

_MOST_REFUSED = 0.05


def shortfalls(
    plan: Plan, report: Report, counts: dict[str, int], lost_starts: list[tuple[int, str, str]], found_something: bool
) -> Iterator[str]:
    """`counts` has the number of records that the run found, for the names that are known by now."""
    rule = plan.rule
    for number, url, reason in lost_starts:
        yield f"{rule.file}:{rule.starts[number].line}: the start {url} could not be read: {reason}"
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
            yield f"the site refused {refused:,} of {asked:,} pages"
        if suspect:
            yield (
                f"{suspect:,} of {asked:,} pages are suspect, and change nothing; "
                f"webant retry {report.job} fetches them again, and webant accept {report.job} takes them as they are"
            )
    if needs_pages and pages["failed"] and all(expect.failed is None for expect in rule.expects):
        yield f"{pages['failed']:,} of {asked:,} pages failed; webant retry {report.job} fetches them again"
    if not (found_something or plan.uses_last_run or suspect) and all(expect.least is None for expect in rule.expects):
        if any(start.is_hostlist for start in rule.starts) and not asked:
            yield f"no host is waiting; add one with: webant hosts {report.job} HOST, or queue them all with --queue"
        else:
            yield "the run found no record; see what a page gives with webant try"
    for expect in rule.expects:
        place = f"{rule.file}:{expect.line}"
        if expect.failed is not None and pages["failed"] > asked * expect.failed:
            yield f"{place}: {pages['failed']:,} of {asked:,} pages failed, and {expect.failed * 100:g}% may"
        if expect.record not in counts:
            continue
        found = counts[expect.record]
        if expect.least is not None and found < expect.least:
            yield f'{place}: the run found {found:,} "{expect.record}" records, and expects at least {expect.least:,}'
        if expect.most is not None and found > expect.most:
            yield f'{place}: the run found {found:,} "{expect.record}" records, and expects at most {expect.most:,}'
        share = report.filled.get(f"{expect.record}.{expect.field}")
        if expect.filled is not None and share is not None and share < expect.filled:
            yield f'{place}: "{expect.field}" is filled in {share:.1%} of records, below {expect.filled * 100:g}%'
