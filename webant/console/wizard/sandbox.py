"""Serves a fetched page and what it shows, so that neither can act. Neither route ever starts a process."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse

from webant.authoring.wizard.session import Session
from webant.console.pages import url
from webant.console.wizard.works import This
from webant.errors import Mistake, Trouble

router = APIRouter(prefix="/{key}")
_PATIENCE, _MOST_TURNS = 0.2, 18
_OF_AN_ASSET = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'",
    "Content-Disposition": "attachment",
    "Cache-Control": "private, max-age=600",
    "Vary": "Sec-Fetch-Dest",
}


@router.get("/page")
def shown_page(request: Request, work: This, version: str, plain: bool = False) -> Response:
    """It keeps the console's origin so that the wizard's script can see its clicks. No script may ever run in it."""
    markup = None
    with suppress(Mistake, Trouble):
        markup = work.process and work.process.ask(Session.markup, version)
    if not markup:
        raise HTTPException(404)
    assets = f"http://{request.headers['host']}{url(request, 'wizard', work.key, 'asset')}"
    styles = "'none'" if plain else f"{assets} 'unsafe-inline'"
    policy = (
        f"sandbox allow-same-origin; default-src 'none'; img-src {assets} data:; font-src {assets} data:; "
        f"style-src {styles}; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
    )
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer", "X-DNS-Prefetch-Control": "off"}
    return HTMLResponse(markup.encode(errors="replace"), headers=headers)


@router.get("/asset")
async def asset(request: Request, work: This, which: str, turn: Annotated[int, Query(ge=0)] = 0) -> Response:
    """A browser has six connections to the console. One that waits for a slow site is given back now and then."""
    if request.headers.get("sec-fetch-dest", "image") not in ("image", "style", "font"):
        raise HTTPException(403)
    if work.process is None or turn > _MOST_TURNS:
        return Response(status_code=404)
    try:
        answer = asyncio.wrap_future(await run_in_threadpool(work.process.begin, Session.asset, which))
        found = await asyncio.wait_for(answer, _PATIENCE * (1 + turn / 10))
    except TimeoutError:
        return RedirectResponse(url(request, "wizard", work.key, "asset", which=which, turn=turn + 1), 307)
    except (Mistake, Trouble):
        found = None
    if found is None:
        return Response(status_code=404)
    return Response(found.body, headers={**_OF_AN_ASSET, "Content-Type": found.content_type})
