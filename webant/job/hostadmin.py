"""Adds, ranks and limits the hosts of a job's index, also before its first run and while it runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from webant.errors import Mistake, quoted
from webant.index.databases import open_index
from webant.index.hostlist import HostList, HostRow, origin_of
from webant.index.places import Places
from webant.index.schema import INDEXED, INDEXING, WAITING
from webant.job.folder import JobFolder, find_job, open_job
from webant.job.options import Options
from webant.job.params import refuse_missing, with_unstored
from webant.job.places import settled_database
from webant.language.faults import Invalid
from webant.language.patterns import compile_regex
from webant.values import urls

_STATUSES = {WAITING: "waiting", INDEXED: "indexed", INDEXING: "indexing", None: "linked"}


@contextmanager
def open_hostlist(
    given: str, database: str | None, params_file: str | None, store: str | None = None, *, may_make: bool
) -> Iterator[HostList]:
    """A job that has not run has its hostlist in --db, or else in its own database."""
    folder = find_job(given, store=store) or find_job(given, "data.db")
    if folder and (folder.server or folder.store.is_file()):
        with open_job(given, store) as job:
            rule, options = job.rule(), job.options()
            if (filter := rule.noting("index")) is None:
                raise Mistake(f"the rule of {folder.path} has no <index>, and so no hosts")
            named = {name for name in (filter.database, filter.hosts_database) if name}
            params = with_unstored(rule, job.launch.params, {}, (params_file or options.params_file) if named else None)
            refuse_missing(rule, params, among=named)
        pages = params[filter.database] if filter.database else folder.database(options.with_database(database))
        places = Places(pages, params[filter.hosts_database] if filter.hosts_database else pages)
    else:
        if not (folder or database or may_make):
            raise Mistake(f"{quoted(given)} is not a job folder; name the folder of a run, or add a host to begin one")
        folder = folder or JobFolder(
            Path(given) if len(Path(given).parts) > 1 or Path(given).exists() else Path("out", given)
        )
        if not database:
            with folder.explained():
                folder.path.mkdir(parents=True, exist_ok=True)
        places = Places(*[folder.database(Options(database=database))] * 2)
    with closing(
        open_index(Places(*map(settled_database, places)), settled_database(folder.database(Options())))
    ) as databases:
        yield HostList(databases)


def origin_named(given: str, known: Sequence[HostRow]) -> str:
    """A bare name is the listed host of that name, or else https, or http where it has a port other than 443."""
    text = given.strip()
    if "://" not in text:
        text = text.rstrip("/")
        for origin in filter(None, map(origin_of, known)):
            if origin.partition("://")[2] == text.lower():
                return origin
        has_port = text.rpartition(":")[2].isdigit() and not text.endswith(":443")
        text = f"http{'' if has_port else 's'}://{text}"
    url = urls.absolute(text)
    if url is None or not url.startswith(urls.REMOTE) or urls.split(url)[1:] != ("/", ""):
        raise Mistake(f"{quoted(given)} is not a host; write one such as example.org, and narrow it with --include")
    return urls.origin(url)


def change_hosts(table: HostList, hosts: Sequence[str], values: Mapping[str, object], *, status: str | None) -> None:
    """Named hosts that are not listed yet are added, waiting. Without any, it is all the listed ones.

    `status` is waiting, or linked to take them off the list.
    """
    for name, pattern in values.items():
        try:
            if name.endswith("_regex") and pattern:
                compile_regex(str(pattern))
        except Invalid as error:
            raise Mistake(f"--{name.partition('_')[0]} {quoted(pattern)}: {error}") from error
    listed = table.listed()
    origins = [origin_named(one, listed) for one in hosts]
    changes = {}
    for row in [table.row_of(origin) for origin in origins] or listed:
        change = dict(values)
        if status == "linked":
            change["status"] = None
        elif row["status"] is None or (status == "waiting" and row["status"] != INDEXING):
            change["status"] = WAITING
        changes[row["id"]] = change
    table.update(changes)


def described(row: HostRow) -> dict[str, object]:
    shown = {str(name): value for name, value in row.items() if name not in ("scheme", "crawler_id")}
    return shown | {"host": origin_of(row) or row["hostname"], "status": _STATUSES.get(row["status"], row["status"])}
