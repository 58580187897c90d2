"""Writes an evaluation as one self-contained page, and as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from carpyncho_like.catalog.survey import Source
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.files import replacing
from carpyncho_like.plots import evaluation as figures
from carpyncho_like.science.measures import precision_at
from carpyncho_like.steps.curve_rows import read_curves
from carpyncho_like.web.pages import render


def as_json(report: dict[str, Any]) -> str:
    """NaN, which JSON lacks, becomes null."""
    plain = json.loads(
        json.dumps(report, default=lambda value: value.item()), parse_constant=lambda _: None
    )
    return json.dumps(plain, indent=1) + "\n"


def write_report(workspace: Workspace, report: dict[str, Any], path: Path) -> list[Path]:
    """Beside each other, as `path` with the endings .html and .json."""
    text = as_json(report)
    report = json.loads(text)
    wanted = [star["source_id"] for stars in report.get("mistakes", {}).values() for star in stars]
    with workspace.database.connect() as db:
        ids, curves = read_curves(db, Source.id.in_(wanted), detrend=True)
    by_id = {int(source): curves.take(np.array([row])) for row, source in enumerate(ids)}
    page = render(
        "report.html", report=report, figures=figures, curves=by_id, precision_at=precision_at
    )
    files = {path.with_suffix(".html"): page, path.with_suffix(".json"): text}
    for file, content in files.items():
        with replacing(file) as draft:
            draft.write_text(content, "utf-8")
    return list(files)
