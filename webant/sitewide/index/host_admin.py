"""Adds, ranks and limits the hosts of a job's index, also before its first run and while it runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from webant.errors import Mistake, quoted
from webant.job.folder import JobFolder, OpenJob, find_job, open_job
from webant.job.inputs.options import Options
from webant.job.inputs.paths import settled_database
from webant.language.faults import Invalid
from webant.language.patterns import compile_regex
from webant.reasons import Reason
from webant.sitewide.index.databases import open_index
from webant.sitewide.index.hostlist import HostList, HostRow, origin_of
from webant.sitewide.index.job_places import OWN, place_of_index
from webant.sitewide.index.places import Places
from webant.sitewide.index.schema import INDEXED, INDEXING, WAITING
from webant.values import urls

STATUSES = {WAITING: "waiting", INDEXED: "indexed", INDEXING: "indexing", None: "linked"}


@contextmanager
def open_hostlist(
    given: str, database: str | None, params_file: str | None, store: str | None = None, *, may_make: bool
) -> Iterator[HostList]:
    """A job that has not run has its hostlist in --db, or else in its own database."""
    folder = find_job(given, store=store) or find_job(given, "data.db")
    if folder and (folder.server or folder.store.is_file()):
        with open_job(given, store) as job:
            places = places_of_job(job, {OWN: database} if database else {}, params_file)
    else:
        if not (folder or database or may_make):
            raise Mistake(Reason("sitewide.not_a_job", given=quoted(given)))
        folder = folder or JobFolder(
            Path(given) if len(Path(given).parts) > 1 or Path(given).exists() else Path("out", given)
        )
        if not database:
            with folder.explained():
                folder.path.mkdir(parents=True, exist_ok=True)
        places = Places(*[folder.database(Options(database=database))] * 2)
    with hostlist_at(folder, places) as table:
        yield table


def places_of_job(job: OpenJob, given: Mapping[str, str], params_file: str | None = None) -> Places:
    """`given` is as `place_of_index` takes it. Raises Mistake."""
    rule = job.rule()
    if (filter := rule.noting("index")) is None:
        raise Mistake(Reason("sitewide.no_index", path=job.folder.path))
    pages = filter.database or OWN
    return Places(
        *(place_of_index(job, rule, one, given, params_file) for one in (pages, filter.hosts_database or pages))
    )


@contextmanager
def hostlist_at(folder: JobFolder, places: Places) -> Iterator[HostList]:
    """For changing. The index's tables are made where they are lacking."""
    own = settled_database(folder.database(Options()))
    with closing(open_index(Places(*map(settled_database, places)), own)) as databases:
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
        raise Mistake(Reason("sitewide.bad_host", given=quoted(given)))
    return urls.origin(url)


def change_hosts(table: HostList, hosts: Sequence[str], values: Mapping[str, object], *, status: str | None) -> None:
    """Named hosts that are not listed yet are added, waiting. Without any, it is all the listed ones.

    `status` is waiting, or linked to take them off the list.
    """
    for name, pattern in values.items():
        if name.endswith("_regex") and (fault := pattern_fault(str(pattern or ""))):
            raise Mistake(Reason("common.at", place=f"--{name.partition('_')[0]} {quoted(pattern)}", reason=fault))
    # Only a bare name is looked for in the list, which may be long.
    listed = table.listed() if not hosts or any("://" not in one for one in hosts) else []
    origins = [origin_named(one, listed) for one in hosts]
    change_rows(table, [table.row_of(origin) for origin in origins] or listed, values, status=status)


def pattern_fault(pattern: str) -> Reason | None:
    try:
        if pattern:
            compile_regex(pattern)
    except Invalid as error:
        return Reason.of(error)
    return None


def change_rows(table: HostList, rows: Sequence[HostRow], values: Mapping[str, object], *, status: str | None) -> None:
    """One that is only linked to is listed by this. One that is being indexed is not set waiting."""
    changes = {}
    for row in rows:
        change = dict(values)
        if status == "linked":
            change["status"] = None
        elif row["status"] is None or (status == "waiting" and row["status"] != INDEXING):
            change["status"] = WAITING
        changes[row["id"]] = change
    table.update(changes)


def described(row: HostRow) -> dict[str, object]:
    shown = {str(name): value for name, value in row.items() if name not in ("scheme", "crawler_id")}
    return shown | {"host": origin_of(row) or row["hostname"], "status": STATUSES.get(row["status"], row["status"])}
