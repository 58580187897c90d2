"""Writes an evaluation as one self-contained page, and as JSON."""

import json
from pathlib import Path

import numpy as np

from carpyncho_like.catalog.models import Source
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.plots import evaluation as figures
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.science.classify.experiments import HIGH_RECALL
from carpyncho_like.science.classify.metrics import precision_at
from carpyncho_like.science.classify.missed_stars import MIN_MISSED, MIN_OF_A_SUBTYPE
from carpyncho_like.science.classify.reports import (
    Completeness,
    Evaluation,
    Mistake,
)
from carpyncho_like.science.classify.shares import MIN_STARS, share_of
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.support.files import replacing
from carpyncho_like.web import report_words
from carpyncho_like.web.pages import render


def as_json(report: Evaluation | Completeness) -> str:
    """The report as JSON. NumPy's numbers become plain ones, and NaN, which JSON lacks, null."""
    with_nan = json.dumps(report, default=lambda number: number.item())
    with_none = json.loads(with_nan, parse_constant=lambda _: None)
    return json.dumps(with_none, indent=1) + "\n"


def report_files(output: Path | None, is_completeness: bool) -> tuple[Path, Path]:
    """Where the page and its JSON go. An `output` with no ending is a folder."""
    path = output or Path()
    if not path.suffix:
        path /= "completeness" if is_completeness else "evaluation"
    return path.with_suffix(".html"), path.with_suffix(".json")


def check_same_kind(json_file: Path, is_completeness: bool) -> None:
    """Refuse to replace an evaluation with a report of completeness, or the reverse."""
    content = json_file.read_bytes() if json_file.is_file() else b""
    holds_evaluation = b'"recall_by":' in content
    holds_completeness = b'"completeness":' in content and not holds_evaluation
    if holds_evaluation if is_completeness else holds_completeness:
        command = "evaluate" if is_completeness else "evaluate --inject"
        raise CarpynchoError(f"{json_file} is the report of `{command}`; name another with -o")


def write_report(
    workspace: Workspace, report: Evaluation | Completeness, html_file: Path, json_file: Path
) -> None:
    """Write the page and the JSON."""
    text = as_json(report)
    saved = json.loads(text)  # The page shows just what the JSON holds, with None for NaN.
    page = render(
        "report_evaluation.html" if "overall" in report else "report_completeness.html",
        report=saved,
        figures=figures,
        words=report_words,
        share_of=share_of,
        precision_at=precision_at,
        high_recall=HIGH_RECALL,
        min_stars=MIN_STARS,
        min_missed=MIN_MISSED,
        min_of_a_subtype=MIN_OF_A_SUBTYPE,
        curves=_light_curves(workspace, saved.get("mistakes", {})),
    )
    with replacing(html_file) as draft:
        draft.write_text(page, "utf-8")
    with replacing(json_file) as draft:
        draft.write_text(text, "utf-8")


def _light_curves(workspace: Workspace, mistakes: dict[str, list[Mistake]]) -> dict[int, Curves]:
    wanted = [star["source_id"] for stars in mistakes.values() for star in stars]
    with workspace.database.connect() as db:
        ids, curves = read_curves(db, Source.id.in_(wanted), detrend=True)
    return {int(source_id): curves.take(np.array([row])) for row, source_id in enumerate(ids)}
