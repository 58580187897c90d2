"""The routes of the review server. A failure is answered with `{"error": cause}`."""

import math
from http import HTTPStatus

from flask import Flask, Response, abort, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.repository.cones import Cone
from carpyncho_like.repository.star_names import LARGEST_SQL_INTEGER
from carpyncho_like.repository.verdicts import (
    MAX_NOTE_CHARACTERS,
    TYPE_OF_SUBTYPE,
    Conflict,
)
from carpyncho_like.science.classify.var_types import VAR_TYPES
from carpyncho_like.web.pages import render_explorer, static_files
from carpyncho_like.web.review_desk import Desk, UnknownSource
from carpyncho_like.web.review_protocol import VerdictRequest

STAR_ROUTE = f"/stars/<int(max={LARGEST_SQL_INTEGER}):source>"
STATUS_OF_ERROR = {UnknownSource: HTTPStatus.NOT_FOUND, OutageError: HTTPStatus.SERVICE_UNAVAILABLE}


def create_app(desk: Desk, storage_key: str, resume_secret: str) -> Flask:
    """`storage_key` names the place in which a browser keeps this desk's unsaved verdicts.

    With `resume_secret`, the page gets the token of a later start.
    """
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    files = static_files()

    @app.get("/")
    def page() -> ResponseReturnValue:
        desk.refresh_table()
        return render_explorer(
            f"Review of {desk.workspace.root.name}",
            request.args["token"],
            reviewer=desk.reviewer,
            storage_key=storage_key,
            resume_secret=resume_secret,
            undoable=desk.undoable(),
            subtypes=list(TYPE_OF_SUBTYPE),
            other_types=[name for name in VAR_TYPES if name not in TYPE_OF_SUBTYPE.values()],
            max_note_characters=MAX_NOTE_CHARACTERS,
        )

    @app.get("/site/<path:name>")
    def site_file(name: str) -> ResponseReturnValue:
        if name in files:
            return send_file(files[name])
        if name not in desk.table.scripts:
            abort(HTTPStatus.NOT_FOUND)
        return Response(desk.table.script(name), mimetype="text/javascript")

    @app.get("/verdicts")
    def verdicts() -> ResponseReturnValue:
        return desk.changed_rows()

    @app.get("/find")
    def find() -> ResponseReturnValue:
        """Takes `name`, or `ra` and `dec` in degrees with `radius` in arcseconds."""
        if "name" in request.args:
            found = desk.rows_named(request.args["name"].replace("\0", ""))
        else:
            found = desk.rows_near(Cone(_number("ra") % 360, _number("dec"), _number("radius")))
        return {"rows": found.rows, "limit": found.limit}

    @app.get(STAR_ROUTE)
    def star(source: int) -> ResponseReturnValue:
        return desk.star(source)

    @app.post(STAR_ROUTE)
    def judge(source: int) -> ResponseReturnValue:
        try:
            desk.judge(source, VerdictRequest.parse(request.get_data()))
        except Conflict as conflict:
            return {"error": str(conflict), "star": desk.star(source)}, HTTPStatus.CONFLICT
        return desk.star(source)

    # A bug comes as an HTTPException, after Flask has logged its path, which lacks the token.
    for kind in (CarpynchoError, OutageError, HTTPException):
        app.register_error_handler(kind, _answer_failure)
    return app


def _number(name: str) -> float:
    number = request.args.get(name, math.nan, type=float)
    if not math.isfinite(number):
        raise CarpynchoError(f"{name} must be a number")
    return number


def _answer_failure(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        cause, status = error.description, error.code or HTTPStatus.INTERNAL_SERVER_ERROR
    else:
        cause, status = str(error), STATUS_OF_ERROR.get(type(error), HTTPStatus.BAD_REQUEST)
    if request.path == "/":  # A person reads this, in place of the page.
        return Response(f"The page cannot be shown: {cause}.", status, mimetype="text/plain")
    return {"error": cause}, status
