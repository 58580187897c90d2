"""Keeps other sites, and other users of the machine, out of every route of the review server."""

import hmac
import secrets
from collections.abc import Collection
from http import HTTPStatus
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

MAX_BODY_BYTES = 20_000
LOOPBACK_NAMES = ("127.0.0.1", "localhost")
RESUME_ROUTE = "/resume"
UNKNOWN_PAGE = "open the address that `review` printed"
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


def guard(app: Flask, token: str, resume_secrets: Collection[str]) -> None:
    """Let the app answer only its own page, and only with the token.

    A page of an earlier start gets the token by signing a challenge with one of `resume_secrets`.
    """
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    challenge = secrets.token_hex()
    proofs = [
        hmac.new(secret.encode(), challenge.encode(), "sha256").hexdigest()
        for secret in resume_secrets
    ]

    @app.route(RESUME_ROUTE, methods=["GET", "POST"])
    def resume() -> dict[str, str]:
        if request.method == "GET":
            return {"challenge": challenge}
        body = request.get_json()
        offered = body.get("proof") if isinstance(body, dict) else None
        if not any(_is_same(str(offered), proof) for proof in proofs):
            abort(HTTPStatus.FORBIDDEN, UNKNOWN_PAGE)
        return {"token": token}

    @app.before_request
    def refuse_strangers() -> None:
        has_token = _is_same(request.args.get("token", ""), token)
        if not (has_token or request.path == RESUME_ROUTE) or _is_foreign():
            abort(HTTPStatus.FORBIDDEN, UNKNOWN_PAGE)
        # Another site cannot send JSON without asking first, and nothing here allows it.
        if request.method == "POST" and request.mimetype != "application/json":
            abort(HTTPStatus.FORBIDDEN, "a request must be JSON")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(RESPONSE_HEADERS)
        return response


def _is_same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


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
