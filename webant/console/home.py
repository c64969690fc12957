"""The first page: where to begin a rule, and how the latest jobs went."""

from fastapi import APIRouter, Request, Response

from webant.console.jobs.job_list import latest_jobs
from webant.console.pages import Here, page
from webant.console.wizard.works import All

router = APIRouter()
_SHOWN_JOBS = 5


@router.get("/")
def home(request: Request, here: Here, works: All) -> Response:
    rows = latest_jobs(here, _SHOWN_JOBS)
    return page(request, "home.html", typed="", reason=None, unfinished=works.unfinished(), rows=rows)
