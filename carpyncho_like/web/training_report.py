"""Writes the diagnostic figures of a newly trained RRab model as one self-contained page."""

from pathlib import Path

from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.operations.train_rrab import MIN_J_POINTS, MIN_STARS, Training
from carpyncho_like.plots import rrab_training as figures
from carpyncho_like.science.rrlyrae.shapes import COMPONENTS
from carpyncho_like.science.rrlyrae.train_networks import METAL_POOR_PERCENT, metal_poor_bias
from carpyncho_like.support.files import replacing
from carpyncho_like.web.pages import render

REPORT_FILE = "report.html"


def write_training_report(training: Training, model: Model) -> Path:
    """Write the page into the stored model's folder, and return its path."""
    page = render(
        "training_report.html",
        name=model.name,
        training=training,
        figures=figures,
        components=COMPONENTS,
        min_stars=MIN_STARS,
        min_j_points=MIN_J_POINTS,
        metal_poor_percent=METAL_POOR_PERCENT,
        metal_poor_bias=metal_poor_bias,
    )
    path = model.folder / REPORT_FILE
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")
    return path
