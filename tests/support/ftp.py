"""A loopback FTP server on a folder."""

import logging
import threading
import warnings
from contextlib import contextmanager
from types import SimpleNamespace

with warnings.catch_warnings(action="ignore"):
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
    from pyftpdlib.ioloop import IOLoop
    from pyftpdlib.servers import FTPServer

logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
logging.getLogger("pyftpdlib").propagate = False


@contextmanager
def ftp_server(folder, user=None, password=None, certificate=None, without=(), encoding="utf8", **options):
    """Its `url`, and the `commands` that it gets. `without` names those that it does not know."""
    commands = []
    base = TLS_FTPHandler if certificate else FTPHandler

    class Handler(base):
        authorizer = DummyAuthorizer()
        auth_failed_timeout = 0
        proto_cmds = {name: one for name, one in base.proto_cmds.items() if name not in without}  # noqa: RUF012

        def pre_process_command(self, line, command, argument):
            commands.append((command, argument))
            super().pre_process_command(line, command, argument)

    Handler.encoding = encoding
    for name, value in options.items():
        setattr(Handler, name, value)
    if certificate:
        Handler.certfile, Handler.tls_control_required, Handler.tls_data_required = str(certificate), True, True
    if user:
        Handler.authorizer.add_user(user, password, str(folder))
    else:
        Handler.authorizer.add_anonymous(str(folder))
    server, is_done = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not is_done.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    url = f"{'ftps' if certificate else 'ftp'}://127.0.0.1:{server.address[1]}/"
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield SimpleNamespace(
            url=url,
            handler=Handler,
            commands=commands,
            sent=lambda name: [one for sent, one in commands if sent == name],
        )
    finally:
        is_done.set()
        thread.join()
