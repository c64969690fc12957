import gc
from typing import TYPE_CHECKING, Annotated

import typer

from webant.cli.arguments import (
    Allow,
    AsJson,
    Concurrency,
    Database,
    Delay,
    DryRun,
    Fresh,
    FromStdin,
    Pairs,
    ParamsFile,
    RuleName,
    Store,
    Workers,
    named,
    print_json,
    scrapy_settings,
)
from webant.errors import Mistake

if TYPE_CHECKING:
    from webant.job.report.report import Report
    from webant.language.model import Rule


def run(
    rule: RuleName,
    params: Pairs = None,
    out: Annotated[str | None, typer.Option(metavar="FOLDER", help="The job folder.  [default: out/RULE_NAME]")] = None,
    params_file: ParamsFile = None,
    allow: Allow = None,
    db: Database = None,
    store: Store = None,
    concurrency: Concurrency = None,
    delay: Delay = None,
    workers: Workers = None,
    fresh: Fresh = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    from_stdin: FromStdin = False,
) -> None:
    """Run a rule, or continue its unfinished run."""
    # Loading makes no garbage, and the spider turns the collector on again.
    gc.disable()
    from webant.job.inputs.options import Options
    from webant.job.inputs.rule_loader import load_rule

    chosen: str | Rule = rule
    given = named(params)
    if from_stdin:
        from webant.scheduling.handover import Handover

        handed = Handover.read(from_stdin)
        chosen, given, db = handed.same(load_rule(rule)), given | handed.params, handed.database or db
    options = Options(
        out=out,
        params_file=params_file,
        allow=tuple(allow or ()),
        database=db,
        store=store,
        concurrency=concurrency,
        delay=delay,
        workers=workers,
        fresh=fresh,
        dry_run=dry_run,
    )
    report = crawl(chosen, given, **options.settings())
    show(report, as_json)
    raise typer.Exit(report.exit_code)


def crawl(rule: "str | Rule", params: dict[str, str], **settings: object) -> "Report":
    gc.disable()
    from scrapy.crawler import AsyncCrawlerProcess

    from webant.crawl.runner import run_rule
    from webant.crawl.workers.fork import fork_workers

    if "rule" in params:
        raise Mistake('"rule" is not a param; name the rule first, as in: webant run site.xml')
    chosen = scrapy_settings(**settings)
    forks = fork_workers(chosen)
    return run_rule(AsyncCrawlerProcess(chosen), {"rule": rule, **params}, forks)


def show(report: "Report", as_json: bool) -> None:
    from webant.job.report.summary import summary

    if as_json:
        print_json(report)
    else:
        print(summary(report))
