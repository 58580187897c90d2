"""Keeps other sites, and other users of the machine, out of every route of the review server."""

import hashlib
from collections.abc import Collection
from http import HTTPStatus
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

MAX_BODY_BYTES = 20_000
LOOPBACK_NAMES = ("127.0.0.1", "localhost")
RESPONSE_HEADERS = {
    # Plotly writes its styles into the page, and saves a plot through an image in memory.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data: blob:; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def token_hash(token: str) -> str:
    """The form in which a token is stored and compared, and from which it cannot be recovered."""
    return hashlib.sha256(token.encode()).hexdigest()


def guard(app: Flask, token_hashes: Collection[str]) -> None:
    """Let the app answer only its own page, and only with one of these tokens."""
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES

    @app.before_request
    def refuse_strangers() -> None:
        has_token = token_hash(request.args.get("token", "")) in token_hashes
        if not has_token or _is_foreign():
            abort(HTTPStatus.FORBIDDEN, "open the address that `review` printed")
        # Another site cannot send JSON without asking first, and nothing here allows it.
        if request.method == "POST" and request.mimetype != "application/json":
            abort(HTTPStatus.FORBIDDEN, "a request must be JSON")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(RESPONSE_HEADERS)
        return response


def _is_foreign() -> bool:
    """Checking the host's name stops a site that points its own name at this machine."""
    headers = request.headers
    own_origin = f"http://{headers.get('Host', '')}"
    is_cross_site = headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    # The browser comes to the page from a local file, which counts as another site.
    opens_page = request.path == "/" and headers.get("Sec-Fetch-Mode") == "navigate"
    return (
        urlsplit(f"//{request.host}").hostname not in LOOPBACK_NAMES
        or headers.get("Origin", own_origin) != own_origin
        or (is_cross_site and not opens_page)
    )
