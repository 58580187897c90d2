"""Writes an evaluation as one self-contained page, and as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from carpyncho_like.catalog.models import Source
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.plots import evaluation as figures
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.science.classify.metrics import precision_at
from carpyncho_like.support.files import replacing
from carpyncho_like.web.pages import render


def as_json(report: dict[str, Any]) -> str:
    """NaN, which JSON lacks, becomes null."""
    plain = json.loads(
        json.dumps(report, default=lambda value: value.item()), parse_constant=lambda _: None
    )
    return json.dumps(plain, indent=1) + "\n"


def report_files(output: Path | None, is_completeness: bool) -> tuple[Path, Path]:
    """The page and its JSON. An `output` with no ending is a folder."""
    path = output or Path()
    if not path.suffix:
        path /= "completeness" if is_completeness else "evaluation"
    return path.with_suffix(".html"), path.with_suffix(".json")


def check_same_kind(json_file: Path, is_completeness: bool) -> None:
    """A report may replace an earlier one of its own kind, and not one of the other."""
    other_key = b'"recall_by":' if is_completeness else b'"completeness":'
    if json_file.is_file() and other_key in json_file.read_bytes():
        command = "evaluate" if is_completeness else "evaluate --inject"
        raise CarpynchoError(f"{json_file} is the report of `{command}`; name another with -o")


def write_report(
    workspace: Workspace, report: dict[str, Any], html_file: Path, json_file: Path
) -> None:
    text = as_json(report)
    report = json.loads(text)
    wanted = [star["source_id"] for stars in report.get("mistakes", {}).values() for star in stars]
    with workspace.database.connect() as db:
        ids, curves = read_curves(db, Source.id.in_(wanted), detrend=True)
    by_id = {int(source): curves.take(np.array([row])) for row, source in enumerate(ids)}
    page = render(
        "report.html", report=report, figures=figures, curves=by_id, precision_at=precision_at
    )
    for file, content in ((html_file, page), (json_file, text)):
        with replacing(file) as draft:
            draft.write_text(content, "utf-8")
