"""The hosts of a job's index, as `webant hosts` lists and changes them."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Form, Path, Request, Response

from webant.console.jobs.frame import Frame, opened
from webant.console.messages import said
from webant.console.pages import Here, go, page
from webant.console.results.connections import Need, connections_for
from webant.console.results.host_form import HostForm
from webant.console.results.query import PER_PAGE, PageNumber, linker
from webant.console.words import _, ngettext
from webant.errors import Mistake, Trouble, quoted
from webant.job.folder import JobFolder, find_job
from webant.job.inputs.options import Options
from webant.scheduling.workspace import NotFound, Workspace
from webant.sitewide.index import host_admin
from webant.sitewide.index.host_admin import STATUSES, described
from webant.sitewide.index.hostlist import HostList, HostRow
from webant.sitewide.index.hostview import HostView
from webant.sitewide.index.job_places import OWN
from webant.sitewide.index.places import Places

router = APIRouter()
_Id = Annotated[int, Path(ge=0, lt=2**63)]


class _Index(NamedTuple):
    frame: Frame
    folder: JobFolder
    places: Places | None
    """None until a connection is chosen for each of the `needs`."""
    needs: list[Need]

    def _places(self) -> Places:
        if self.places is None:
            raise Mistake(_("Choose a connection on the Hosts page first."))
        return self.places

    def view(self) -> closing[HostView]:
        return closing(HostView(self._places().hosts))

    @contextmanager
    def table(self) -> Iterator[HostList]:
        with host_admin.hostlist_at(self.folder, self._places()) as table:
            yield table

    def row(self, id: int) -> HostRow:
        with self.view() as view:
            for row in view.with_ids([id]):
                return row
        raise NotFound(_("The index has no such host."))


def _index(request: Request, here: Workspace, name: str) -> _Index:
    """`webant hosts` can list hosts before a job's first run."""
    path = str(here.job(name))
    if not find_job(path) and (folder := find_job(path, "data.db")):
        return _Index(Frame(name, "unstarted"), folder, Places(*[folder.database(Options())] * 2), [])
    with opened(here, name) as (job, frame):
        if not (frame.rule and (index := frame.rule.noting("index"))):
            raise NotFound(_("This job has no index, and so no hosts. A rule makes one with <index>."))
        params = [index.database or OWN, *filter(None, [index.hosts_database])]
        urls, needs = connections_for(request, here, job, frame.rule, params)
        places = host_admin.places_of_job(job, urls) if len(urls) == len(needs) else None
        return _Index(frame, job.folder, places, needs)


@router.get("/jobs/{name}/hosts")
def listing(
    request: Request,
    here: Here,
    name: str,
    q: str = "",
    status: Literal["", "waiting", "indexing", "indexed", "linked"] = "",
    number: PageNumber = 1,
) -> Response:
    index, fault, rows, counts = _index(request, here, name), None, [], {}
    part = re.sub(r"^\w+://|:\d*$|/.*|\0", "", q.strip().rstrip("/"))
    try:
        if index.places:
            with index.view() as view:
                counts = view.counts(part)
                wanted = [one for one in counts if (STATUSES.get(one) == status if status else one is not None)]
                rows = view.some(part, wanted, (number - 1) * PER_PAGE, PER_PAGE)
    except (Mistake, Trouble) as error:
        fault = said(error)
    totals = {word: counts.get(one, 0) for one, word in STATUSES.items()}
    totals[""] = sum(counts.values()) - totals["linked"]
    last = -(-totals[status] // PER_PAGE)
    return page(
        request,
        "results/hosts.html",
        409 if fault else 200,
        frame=index.frame,
        needs=index.needs,
        is_open=bool(index.places and not fault),
        fault=fault,
        q=q,
        status=status,
        totals=totals,
        hosts=[(described(row), HostForm.of(row)) for row in rows],
        number=number,
        last=last,
        link=linker(request, "jobs", name, "hosts", q=q, status=status),
    )


@router.get("/jobs/{name}/hosts/new")
def new(request: Request, here: Here, name: str) -> Response:
    return _form(request, _index(request, here, name), HostForm(), None)


@router.post("/jobs/{name}/hosts/new")
def add(request: Request, here: Here, name: str, form: Annotated[HostForm, Form()]) -> Response:
    """A host that is listed already keeps the limits that are left empty."""
    index, named = _index(request, here, name), list(filter(None, re.split(r"[\s,;，；、]+", form.hosts)))
    try:
        if not named:
            raise Mistake(_("Write at least one host."))
        for one in named:
            _check_host(one)
        values = {column: value for column, value in form.values().items() if getattr(form, column).strip()}
        with index.table() as table:
            host_admin.change_hosts(table, named, values, status=None)
    except (Mistake, Trouble) as error:
        return _form(request, index, form, None, said(error))
    notice = ngettext("%(count)d host is on the list.", "%(count)d hosts are on the list.", len(named))
    return go(request, "jobs", name, "hosts", notice=notice % {"count": len(named)})


def _check_host(typed: str) -> None:
    try:
        host_admin.origin_named(typed, ())
    except Mistake:
        raise Mistake(_("%(value)s is not a host. Write one such as example.org.") % {"value": quoted(typed)}) from None


@router.post("/jobs/{name}/hosts/queue")
def queue_all(request: Request, here: Here, name: str) -> Response:
    with _index(request, here, name).table() as table:
        host_admin.change_hosts(table, (), {}, status="waiting")
    return go(request, "jobs", name, "hosts", notice=_("All listed hosts wait to be indexed again."))


@router.get("/jobs/{name}/hosts/{id}")
def edit(request: Request, here: Here, name: str, id: _Id) -> Response:
    index = _index(request, here, name)
    row = index.row(id)
    return _form(request, index, HostForm.of(row), row)


@router.post("/jobs/{name}/hosts/{id}")
def save(request: Request, here: Here, name: str, id: _Id, form: Annotated[HostForm, Form()]) -> Response:
    index = _index(request, here, name)
    row = index.row(id)
    try:
        values = form.values()
        with index.table() as table:
            host_admin.change_rows(table, [row], values, status=None)
    except (Mistake, Trouble) as error:
        return _form(request, index, form, row, said(error))
    return go(request, "jobs", name, "hosts", notice=_("%(host)s is saved.") % described(row))


@router.post("/jobs/{name}/hosts/{id}/{change}")
def move(request: Request, here: Here, name: str, id: _Id, change: Literal["queue", "remove"]) -> Response:
    index = _index(request, here, name)
    row = index.row(id)
    with index.table() as table:
        host_admin.change_rows(table, [row], {}, status="waiting" if change == "queue" else "linked")
    notice = _("%(host)s waits to be indexed.") if change == "queue" else _("%(host)s is off the list. Its pages stay.")
    kept = {key: request.query_params.get(key) for key in ("q", "status", "page")}
    return go(request, "jobs", name, "hosts", notice=notice % described(row), **kept)


def _form(request: Request, index: _Index, form: HostForm, row: HostRow | None, fault: str | None = None) -> Response:
    values = {"frame": index.frame, "form": form, "host": row and described(row), "fault": fault}
    return page(request, "results/host.html", 400 if fault else 200, **values)
