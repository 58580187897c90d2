"""The local page for vetting candidates."""

import json
import re
import secrets
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import sqlalchemy as sa

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.repository.candidates import LISTING_CONDITIONS
from carpyncho_like.repository.star_view import read_stars
from carpyncho_like.repository.verdicts import Judgement, record, undo_verdict
from carpyncho_like.web import star_data
from carpyncho_like.web.pages import STATIC, render

MAX_BODY_BYTES = 20_000
TOKEN_BYTES = 24
_CONTENT_POLICY = (
    "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
_STAR_ROUTE = re.compile(r"/stars/(\d{1,18})")


class ReviewServer(ThreadingHTTPServer):
    """Serves the review page on loopback, and stores the verdicts that it sends."""

    def __init__(self, workspace: Workspace, tiles: list[str], reviewer: str, port: int) -> None:
        self.workspace = workspace
        self.reviewer = reviewer
        with workspace.database.connect() as db:
            self.tiles = tile_names(db, tiles)
        for source, _ in self.queue()[:1]:
            self.star(int(source))  # Loads the kernels, so that the first star comes quickly too.
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise CarpynchoError(f"port {port}: {error.strerror}; choose another") from None
        # Loopback is open to everyone who is logged in to the machine.
        self.token = secrets.token_hex(TOKEN_BYTES)
        self.url = f"http://127.0.0.1:{self.server_port}/?token={self.token}"

    def handle_error(
        self, request: socket.socket | tuple[bytes, socket.socket], client_address: tuple[str, int]
    ) -> None:
        """Log an error, unless it is only that the browser has gone."""
        if not isinstance(sys.exception(), ConnectionError):  # A tab was closed.
            super().handle_error(request, client_address)

    def queue(self) -> list[tuple[str, str | None]]:
        """The id and verdict of each candidate or accepted star, the most probable first."""
        stars = sa.select(catalog.c.source_id, catalog.c.verdict, catalog.c.probability)
        stars = stars.where(sa.text("is_primary"), catalog.c.tile.in_(self.tiles))
        query = sa.union(*[stars.where(listed) for listed in LISTING_CONDITIONS])
        with self.workspace.database.connect() as db:
            rows = db.execute(query).all()
        rows = sorted(rows, key=lambda row: (-(row.probability or 0), row.source_id))
        return [(str(row.source_id), row.verdict) for row in rows]

    def star(self, source: int) -> dict[str, object]:
        """Return all that the page shows of one source."""
        with self.workspace.database.connect() as db, snapshot(db):
            return star_data.whole(read_stars(self.workspace, db, [source])[source])

    def judge(self, source: int, request: Mapping[str, str]) -> dict[str, object]:
        """Give or undo a verdict, and return the star as it now stands."""
        with self.workspace.database.connect() as db:
            if request["action"] == "undo":
                undo_verdict(db, source)
            else:
                subtype = {"accept": str(request.get("subtype")), "reject": None}[request["action"]]
                verdict = "accepted" if subtype else "rejected"
                note = str(request.get("note", ""))
                record(db, source, Judgement(verdict, None, subtype, None, note, self.reviewer))
        return self.star(source)


@contextmanager
def launch_page(url: str) -> Iterator[str]:
    """The address of a private file that leads on to `url`.

    A browser is started with this, since other users can read its command line.
    """
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "review.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={url}">\n', "utf-8")
        yield page.as_uri()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        if not self._is_allowed():
            return self.send_error(
                HTTPStatus.FORBIDDEN, explain="Open the address that was printed"
            )
        star = _STAR_ROUTE.fullmatch(self._route)
        if self._route == "/":
            page = render("review.html", reviewer=self.server.reviewer, token=self.server.token)
            self._send(page, "text/html")
        elif self._route in ("/charts.js", "/review.js"):
            self._send((STATIC / self._route[1:]).read_text("utf-8"), "text/javascript")
        elif self._route == "/queue":
            self._answer(self.server.queue)
        elif star:
            self._answer(lambda: self.server.star(int(star[1])))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        # Another site cannot send JSON without asking first, and nothing here answers that.
        if not self._is_allowed() or self.headers.get_content_type() != "application/json":
            return self.send_error(HTTPStatus.FORBIDDEN)
        size = self.headers.get("Content-Length", "")
        star = _STAR_ROUTE.fullmatch(self._route)
        if not (star and size.isdecimal() and int(size) <= MAX_BODY_BYTES):
            return self.send_error(HTTPStatus.BAD_REQUEST)
        self._answer(
            lambda: self.server.judge(int(star[1]), json.loads(self.rfile.read(int(size))))
        )

    def log_message(self, *_: object) -> None:
        pass

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0]

    def _is_allowed(self) -> bool:
        token = parse_qs(self.path.partition("?")[2]).get("token", [""])[0]
        has_token = secrets.compare_digest(token.encode(), self.server.token.encode())
        return has_token and not self._is_foreign()

    def _is_foreign(self) -> bool:
        """Checking the host's name stops a site that points its own name at this machine."""
        host = self.headers.get("Host", "")
        is_cross_site = self.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        # The browser comes to the page from a local file, which counts as another site.
        opens_page = self._route == "/" and self.headers.get("Sec-Fetch-Mode") == "navigate"
        return (
            urlsplit(f"//{host}").hostname not in ("127.0.0.1", "localhost")
            or self.headers.get("Origin", f"http://{host}") != f"http://{host}"
            or (is_cross_site and not opens_page)
        )

    def _answer(self, compute: Callable[[], object]) -> None:
        try:
            self._send(json.dumps(compute(), default=str), "application/json")
        except (CarpynchoError, KeyError, TypeError, ValueError, sa.exc.IntegrityError):
            self.send_error(HTTPStatus.BAD_REQUEST)

    def _send(self, text: str, kind: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _CONTENT_POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "same-origin")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)
