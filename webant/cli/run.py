import gc
from dataclasses import replace
from typing import TYPE_CHECKING

import typer

from webant.cli.arguments import AsJson, FromStdin, Pairs, RuleName, named, print_json, scrapy_settings, with_options
from webant.errors import Mistake
from webant.job.inputs.options import Options
from webant.language.model import Rule
from webant.reasons import Reason, for_terminal

if TYPE_CHECKING:
    from webant.job.report.report import Report


@with_options()
def run(
    rule: RuleName, params: Pairs = None, *, options: Options, as_json: AsJson = False, from_stdin: FromStdin = False
) -> None:
    """Run a rule, or continue its unfinished run."""
    # Loading makes no garbage, and the spider turns the collector on again.
    gc.disable()
    from webant.job.inputs.rule_loader import load_rule

    chosen: str | Rule = rule
    given = named(params)
    if from_stdin:
        from webant.scheduling.handover import Handover

        handed = Handover.read(from_stdin)
        chosen, given = handed.same(load_rule(rule)), given | handed.params
        options = replace(options, database=handed.database or options.database)
    show(crawl(chosen, given, **options.settings()), as_json)


def crawl(rule: str | Rule, params: dict[str, str], **settings: object) -> "Report":
    gc.disable()
    from scrapy.crawler import AsyncCrawlerProcess

    from webant.crawl.runner import run_rule
    from webant.crawl.workers.fork import fork_workers

    if "rule" in params:
        raise Mistake(Reason("run.rule_as_param"))
    chosen = scrapy_settings(**settings)
    forks = fork_workers(chosen)
    return run_rule(AsyncCrawlerProcess(chosen), {"rule": rule, **params}, forks)


def show(report: "Report", as_json: bool) -> None:
    """A run that has failed ends the command with its exit code."""
    from webant.job.report.summary import summary

    if as_json:
        print_json(report.as_data())
    else:
        print(for_terminal(summary(report)))
    if report.exit_code:
        raise typer.Exit(report.exit_code)
