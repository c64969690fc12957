"""Fetches pages so that they can be saved: a trial's, or those that a repair needs."""

from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy.http import Response

from webant.authoring.saved_pages.recorder import Recorder
from webant.authoring.trial import Trial, Tried
from webant.crawl.fetcher import Fetcher
from webant.crawl.responses import FileResponse
from webant.crawl.trial import first_page
from webant.errors import Trouble, Unreadable
from webant.extraction.documents import Document, TooMuch
from webant.job.inputs.saved_page import SavedPage
from webant.job.policy.read_limits import read_page
from webant.reasons import Reason
from webant.values import urls

if TYPE_CHECKING:
    from webant.authoring.repair.proposal import Proposal


def recorder_of(trial: Trial, fetcher: Fetcher) -> Recorder:
    """It is told of each document that the fetcher reads from now on."""
    recorder = Recorder(trial)

    def saw(document: Document, response: Response) -> None:
        sent = response.request.headers.getlist(b"Cookie") if response.request else []
        cookies = [*sent, *(one.partition(b";")[0] for one in response.headers.getlist(b"Set-Cookie"))]
        file = response.file if isinstance(response, FileResponse) else None
        recorder.saw(document, file, (one.decode("latin-1") for one in cookies))

    fetcher.watch = saw
    return recorder


async def record_url(trial: Trial, fetcher: Fetcher) -> tuple[Tried, SavedPage]:
    recorder = recorder_of(trial, fetcher)
    plan, document = await first_page(trial, fetcher)
    try:
        extracted = await read_page(plan, document, trial.plan.names, 0, recorder.through(fetcher.answers))
    except (TooMuch, Unreadable) as error:
        raise Trouble(Reason("fetch.not_read", url=trial.url, error=error)) from error
    saved = await recorder.saved(plan, document, trial.url and trial.url + document.route, trial.plan.names)
    return trial.tried(document.url, plan, document, extracted), saved


async def repair_site(trial: Trial, pages: list[SavedPage], fetcher: Fetcher) -> "Proposal":
    from webant.authoring.repair.repair import repair

    recorder = recorder_of(trial, fetcher)
    if trial.url and any(urls.origin(page.document.url) != urls.origin(trial.url) for page in pages if page.asked):
        # The start may redirect, as to https or www, and take the boundary along.
        with suppress(Trouble):
            await first_page(trial, fetcher)
    return await repair(trial, pages, fetcher.answers, recorder)
