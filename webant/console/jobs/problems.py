"""What a run left out, and why."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from webant.console.jobs.frame import opened
from webant.console.messages import said
from webant.console.pages import Here, page
from webant.errors import Mistake
from webant.job.results.why import Fate, why
from webant.scheduling.workspace import Workspace
from webant.store.tally import Tally
from webant.values.codec import text_of

router = APIRouter()
_ON_A_PAGE = 50
_KINDS = {
    "rejected": ("rejected", "conflict"),
    "problems": (
        "failed",
        "refused",
        "suspect",
        "dead",
        "odd",
        "unreadable",
        "damaged",
        "unsaved",
        "partial",
        "dropped",
        "unchecked",
    ),
}
_Number = Annotated[int, Query(alias="page", ge=1, le=10**9)]
_Line = Annotated[int | None, Query(ge=0, le=10**9)]


@router.get("/jobs/{name}/rejected")
def rejected(request: Request, here: Here, name: str, number: _Number = 1, line: _Line = None) -> Response:
    return _listed(request, here, name, "rejected", "", line, number)


@router.get("/jobs/{name}/problems")
def problems(
    request: Request, here: Here, name: str, number: _Number = 1, kind: str = "", line: _Line = None
) -> Response:
    return _listed(request, here, name, "problems", kind if kind in _KINDS["problems"] else "", line, number)


def _listed(
    request: Request, here: Workspace, name: str, tab: str, kind: str, line: int | None, number: int
) -> Response:
    with opened(here, name) as (job, frame):
        skip = (number - 1) * _ON_A_PAGE
        found = Tally(job.db, job.run.id).some_problems([kind] if kind else _KINDS[tab], line, skip, _ON_A_PAGE + 1)
    shown = {"problems": found[:_ON_A_PAGE], "has_more": len(found) > _ON_A_PAGE, "number": number, "text_of": text_of}
    shown |= {"tab": tab, "kind": kind, "line": line}
    return page(request, "jobs/problems.html", frame=frame, **shown)


@router.get("/jobs/{name}/why")
def ask_why(request: Request, here: Here, name: str, url: str = "") -> Response:
    asked, fault = url.strip(), None
    fates: list[Fate] = []
    with opened(here, name) as (job, frame):
        try:
            asked, fates = why(job, asked) if asked else (asked, [])
        except Mistake as mistake:
            fault = said(mistake)
    shown = {"asked": asked, "fates": fates, "reason": fault, "last_run": job.run.id}
    return page(request, "jobs/why.html", 400 if fault else 200, frame=frame, **shown)
