"""The local server of `review`, which shows the explorer and stores verdicts."""

import os
import secrets
import socket
import socketserver
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler

from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.web.review_desk import Desk
from carpyncho_like.web.review_guard import guard
from carpyncho_like.web.review_memory import ReviewMemory
from carpyncho_like.web.review_routes import create_app

LOOPBACK = "127.0.0.1"
ANY_FREE_PORT = 0
TOKEN_BYTES = 24


class ReviewServer(ThreadedWSGIServer):
    """Serves on loopback, at `url`. `warnings` says what stops an open tab from going on.

    With `ANY_FREE_PORT`, it prefers the port that this reviewer had last.
    """

    def __init__(self, workspace: Workspace, tiles: list[str], reviewer: str, port: int) -> None:
        with workspace.database.connect() as db:
            desk = Desk(workspace, tile_names(db, tiles), reviewer)
        memory = ReviewMemory(workspace.root, reviewer)
        resume_secret = secrets.token_hex(TOKEN_BYTES)
        app = create_app(desk, memory.key, resume_secret)
        earlier_ports = [] if port else memory.ports()
        # Werkzeug would answer a busy port by ending the process, so it is handed an open socket.
        with _listen(earlier_ports, port) as listener:
            super().__init__(LOOPBACK, port, app, _QuietHandler, fd=listener.fileno())
        self.server_port = self.socket.getsockname()[1]

        # Loopback is open to everyone who is logged in to the machine.
        token = secrets.token_hex(TOKEN_BYTES)
        guard(app, token, memory.resume_secrets(self.server_port))
        self.url = f"http://{LOOPBACK}:{self.server_port}/?token={token}"

        self.warnings = []
        if earlier_ports and self.server_port not in earlier_ports:
            self.warnings.append(
                f"port {earlier_ports[0]} is busy; any unsaved verdicts of a tab on that port "
                f"wait for `review --port {earlier_ports[0]}`"
            )
        try:
            memory.add(self.server_port, resume_secret)
        except OSError as error:
            self.warnings.append(
                f"{workspace.root}: {error.strerror}; to go on after a restart, give "
                f"--port {self.server_port} and open the new address"
            )

    def serve_forever(self, poll_interval: float = 0.5) -> None:
        """Unlike Werkzeug's own, this lets Ctrl-C end the command as it ends any other."""
        socketserver.BaseServer.serve_forever(self, poll_interval)


class _QuietHandler(WSGIRequestHandler):
    """Logs no request, since each holds the token."""

    timeout = 30

    def log(self, *_: object) -> None:
        pass


def _listen(earlier_ports: list[int], port: int) -> socket.socket:
    """Listen on the first of the earlier ports that is free, or else on `port`."""
    for earlier_port in earlier_ports:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, earlier_port))
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CarpynchoError(f"port {port}: {cause}; choose another") from None


@contextmanager
def launch_page(url: str) -> Iterator[str]:
    """The address of a private file that leads on to `url`.

    A browser is started with this, since other users can read its command line.
    """
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "review.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={url}">\n', "utf-8")
        yield page.as_uri()
