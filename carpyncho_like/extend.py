"""Everything that a file in a workspace's `pipelines/` needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.user_tables import SourceModel, file_table, source_table
from carpyncho_like.config import run_user_file
from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.engine.step import Job, Loader, Rows, Step
from carpyncho_like.repository import curves
from carpyncho_like.steps.source_step import SourceStep
from carpyncho_like.support.resources import PIPELINES

if TYPE_CHECKING:
    import numpy as np

    from carpyncho_like.science.core.curves import Curves

__all__ = [
    "Alert",
    "Job",
    "Loader",
    "Pipeline",
    "Rows",
    "SourceModel",
    "SourceStep",
    "Step",
    "default_step",
    "file_table",
    "read_curves",
    "source_table",
]


def read_curves(job: Job, db: sa.Connection, band: str = "Ks") -> tuple[np.ndarray, Curves]:
    """The ids and curves of the unit's sources. A step that needs `features` gets Ks detrended."""
    detrend = band == "Ks" and "features" in job.step.needs
    return curves.read_curves(db, job.sources, band, detrend)


def default_step(name: str) -> type[Step]:
    """The class of a default step, from which to derive its replacement.

    >>> default_step("classify").needs
    ('features',)
    """
    return type(run_user_file(PIPELINES / "default.py")["pipeline"][name])
