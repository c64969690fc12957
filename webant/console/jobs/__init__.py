"""The pages that start, watch and steer jobs."""

from fastapi import APIRouter

from webant.console.jobs import buttons, job_list, overview, problems, start

router = APIRouter()
for _part in (job_list, start, overview, buttons, problems):
    router.include_router(_part.router)
