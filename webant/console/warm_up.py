"""Does at the console's start what would otherwise make the first request for a page slow."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module

from fastapi import FastAPI

from webant.console.pages import templates
from webant.errors import Mistake
from webant.job.folder import POINTER
from webant.scheduling.rule_check import verdict_on
from webant.scrapyd.targets import target_names


@asynccontextmanager
async def warming(app: FastAPI) -> AsyncIterator[None]:
    for name in templates().list_templates(["html"]):
        templates().get_template(name)
    # These load Scrapy, and start the process that checks rules.
    with suppress(Mistake):
        target_names()
    verdict_on(b"")
    if any(app.state.workspace.out.glob(f"*/{POINTER}")):
        with suppress(ImportError):
            import_module("webant.store.postgresql")
    yield
