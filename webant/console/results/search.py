"""The search page, which gives the hits of `webant search`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from webant.console.jobs.frame import opened
from webant.console.messages import said
from webant.console.pages import Here, page
from webant.console.results.connections import connections_for
from webant.console.results.preparations import Preparing
from webant.console.results.query import PageNumber, linker
from webant.console.words import _
from webant.errors import Mistake, Trouble, quoted
from webant.job import searching
from webant.job.folder import POINTER
from webant.scheduling.workspace import NotFound, Workspace
from webant.sitewide.index.job_places import OWN
from webant.sitewide.search.records import has_records

router = APIRouter()
_HITS = 10
_FEW_RECORDS = 300
"""Up to so many are indexed faster than a process starts."""


class _Asked(BaseModel):
    job: str = ""
    q: str = ""
    host: str = ""
    kind: Literal["", "page", "pdf", "mp3", "image", "record"] = ""


@router.get("/search")
def search(
    request: Request, here: Here, preparing: Preparing, asked: Annotated[_Asked, Depends()], number: PageNumber = 1
) -> Response:
    jobs = _jobs(here)
    asked.job = asked.job or next(iter(jobs), "")
    shown: dict[str, object] = {"results": None, "fault": None, "share": None, "needs": [], "is_empty": False}
    status = 200
    try:
        if asked.job:
            _search(request, here, preparing, asked, number, shown)
    except (Mistake, Trouble) as error:
        shown["fault"] = said(error)
        status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, Mistake) else 409
    link = linker(request, "search", **asked.model_dump())
    values = {
        "jobs": {one: one for one in jobs},
        "asked": asked,
        "number": number,
        "skip": (number - 1) * _HITS,
        "link": link,
    }
    return page(request, "results/search.html", status, **values, **shown, per_page=_HITS, pieces=_pieces)


def _search(
    request: Request, here: Workspace, preparing: Preparing, asked: _Asked, number: int, shown: dict[str, object]
) -> None:
    """What is in `shown` when it raises is shown beside the fault."""
    with opened(here, asked.job) as (job, frame):
        rule = frame.rule or job.rule()
        index, urls = rule.noting("index"), dict[str, str]()
        shown["is_empty"] = not (index or has_records(job.db))
        # It is begun while the user still types.
        if asked.kind in ("", "record") and searching.records_to_index(job) > _FEW_RECORDS:
            shown["share"] = preparing.begin("search", job.folder.path)
            return
        if index and asked.kind != "record":
            urls, needs = connections_for(request, here, job, rule, [index.database or OWN])
            shown["needs"] = needs
            if len(urls) < len(needs):
                return
        if asked.q.strip():
            shown["results"] = searching.search(
                job,
                asked.q,
                page=number,
                limit=_HITS,
                host=_host(asked.host),
                kind=asked.kind or None,
                database=next(iter(urls.values()), None),
            )


def _host(typed: str) -> str | None:
    try:
        if typed.strip():
            searching.host_named(typed)
    except Mistake:
        raise Mistake(_("%(value)s is not a host. Write one such as example.org.") % {"value": quoted(typed)}) from None
    return typed.strip() or None


def _jobs(here: Workspace) -> list[str]:
    """The latest first."""

    def touched(folder: Path) -> float:
        times = [0.0]
        for name in ("state.db", POINTER, "report.json"):
            with suppress(OSError):
                times.append((folder / name).stat().st_mtime)
        return max(times)

    folders = {store.parent for name in ("state.db", POINTER) for store in here.out.glob(f"[!.]*/{name}")}
    return [folder.name for folder in sorted(sorted(folders), key=touched, reverse=True) if folder.name.isprintable()]


def _pieces(text: str, marks: list[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """Each stretch of the text that is not marked, with the marked one after it."""
    done = 0
    for start, end in marks:
        yield text[done:start], text[start:end]
        done = end
    yield text[done:], ""
