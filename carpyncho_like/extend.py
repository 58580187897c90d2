"""Everything that a file in a workspace's `pipelines/` needs."""

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.user_tables import file_table, source_table
from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.engine.step import Job, Loader, Rows, Step

if TYPE_CHECKING:
    import numpy as np

    from carpyncho_like.science.core.curves import Curves

__all__ = [
    "Alert",
    "Job",
    "Loader",
    "Pipeline",
    "Rows",
    "Step",
    "file_table",
    "read_curves",
    "source_table",
]


def read_curves(job: Job, db: sa.Connection, band: str = "Ks") -> tuple["np.ndarray", "Curves"]:
    """The ids and curves of the unit's sources. A step that needs `features` gets Ks detrended."""
    from carpyncho_like.repository import curves as curve_rows

    return curve_rows.read_curves(
        db, job.sources, band, band == "Ks" and "features" in job.step.needs
    )
