"""The pages of schedules. The console fires them for as long as it runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI

from webant.console.schedules import form, schedule_list
from webant.scheduling.scheduler import scheduling


@asynccontextmanager
async def _firing(app: FastAPI) -> AsyncIterator[None]:
    with scheduling(app.state.workspace):
        yield


router = APIRouter(lifespan=_firing)
router.include_router(form.router)
router.include_router(schedule_list.router)
