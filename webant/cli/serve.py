from typing import Annotated

import typer

from webant.errors import Mistake, need_extra
from webant.reasons import Reason, for_terminal


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8800,
) -> None:
    """Start the web console for the rules and jobs in this folder."""
    need_extra("console", Reason("schedule.the_console"), "fastapi", "uvicorn", "cronsim", "python_multipart")
    import asyncio
    import logging
    import socket
    from pathlib import Path

    import uvicorn

    from webant.console.app import console
    from webant.console.guard import token_of
    from webant.scheduling.workspace import Workspace

    workspace = Workspace(Path.cwd())
    token = token_of(workspace)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Mistake(Reason("schedule.port_unusable", port=port, error=error.strerror)) from error
    # The access log would hold the token.
    config = uvicorn.Config(
        console(workspace, token),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        ws="none",
        lifespan="on",
        timeout_graceful_shutdown=3,
    )
    # A request that Ctrl-C cuts off is no fault.
    logging.getLogger("uvicorn.error").addFilter(
        lambda record: not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)
    )
    print(for_terminal(Reason("schedule.console_link", root=workspace.root)))
    print(f"  http://127.0.0.1:{listener.getsockname()[1]}/?token={token}", flush=True)
    uvicorn.Server(config).run([listener])
