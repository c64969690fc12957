from typing import Annotated, Any

import typer

from webant.cli.arguments import AsJson, Database, JobName, ParamsFile, Store, print_json, print_lines
from webant.errors import Mistake
from webant.reasons import Reason

_LIMITS = {
    "max_pages": "pages", "max_level": "level", "max_seconds": "seconds", "max_bytes": "bytes",
    "max_HTTP_errors": "errors", "include_pages_regex": "include", "exclude_pages_regex": "exclude",
}  # fmt: skip
_MOST = 2**62


def _limit(help: str, least: int = 0) -> Any:
    return typer.Option(metavar="N", min=least, max=_MOST, help=f"{help} {least} is no limit.")


def hosts(
    job: JobName,
    named: Annotated[list[str] | None, typer.Argument(metavar="[HOST]...", help="Hosts to add or change.")] = None,
    priority: Annotated[int | None, typer.Option(metavar="N", min=-_MOST, max=_MOST, help="Higher is first.")] = None,
    max_pages: Annotated[int | None, _limit("Pages in a run.")] = None,
    max_level: Annotated[int | None, _limit("Links from its start.", -1)] = None,
    max_seconds: Annotated[int | None, _limit("Seconds in a run.")] = None,
    max_bytes: Annotated[int | None, _limit("Bytes in a run.")] = None,
    max_errors: Annotated[int | None, _limit("Dead, refused and failed pages.")] = None,
    include: Annotated[str | None, typer.Option(metavar="REGEX", help="Follow only the links that it finds.")] = None,
    exclude: Annotated[str | None, typer.Option(metavar="REGEX", help="Follow no link that it finds.")] = None,
    queue: Annotated[bool, typer.Option("--queue", help="Have them indexed again; with no HOST, all.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take them off the list. Their pages stay.")] = False,
    linked: Annotated[bool, typer.Option("--linked", help="Also show hosts that are only linked to.")] = False,
    db: Database = None,
    params_file: ParamsFile = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """List, add, rank and limit the hosts of a job's index."""
    from webant.sitewide.index.host_admin import change_hosts, described, open_hostlist

    given = (priority, max_pages, max_level, max_seconds, max_bytes, max_errors, include, exclude)
    values = {name: value for name, value in zip(("priority", *_LIMITS), given, strict=True) if value is not None}
    if named and named[0] in ("add", "list", "remove", "set"):
        raise Mistake(Reason("sitewide.no_such_verb", word=named[0], job=job))
    if (values or remove) and not named:
        raise Mistake(Reason("sitewide.no_host_named", job=job))
    with open_hostlist(job, db, params_file, store, may_make=bool(named)) as table:
        if named or queue:
            change_hosts(table, named or (), values, status="linked" if remove else "waiting" if queue else None)
        rows = [described(row) for row in table.listed(linked_too=linked)]
    if as_json:
        print_json(rows)
    else:
        print_lines(*_lines(rows) if rows else [Reason("sitewide.no_hosts", job=job)])


def _lines(rows: list[dict[str, Any]]) -> list[str]:
    table = [["Host", "Status", "Priority", "Pages", "Errors", "Last visit (UTC)", "Limits"]]
    for row in rows:
        limits = (
            f"{word} {row[name]}"
            for name, word in _LIMITS.items()
            if row[name] not in (None, "", -1 if word == "level" else 0)
        )
        figures = (str(row[name] or 0) for name in ("priority", "indexed_pages", "error_pages"))
        table.append([row["host"], str(row["status"]), *figures, str(row["lastvisit"] or "")[:16], ", ".join(limits)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in table]
