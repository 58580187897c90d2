"""The step that computes periods and features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import TrendOffsets
from carpyncho_like.catalog.models.features import FEATURE_VERSION, feature
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.formats.store import arrays
from carpyncho_like.repository import curves, options, photometry
from carpyncho_like.science.features import measure
from carpyncho_like.science.periods import band_model, trends

if TYPE_CHECKING:
    from carpyncho_like.science.core.curves import Curves
    from carpyncho_like.science.features.colours import Photometry


@dataclass(frozen=True)
class FeatureInputs:
    """A batch's Ks curves, and the other bands and single-epoch magnitudes of the same stars."""

    stars: curves.SourceCurves
    other_bands: list[Curves]
    single_epoch: Photometry


class MeasureFeatures(Step[FeatureInputs]):
    """Gives each star its row of features, and records the trends taken from its points."""

    name = "features"
    version = FEATURE_VERSION + 1  # Also raised when values change and their definitions do not.
    needs = ("curves", "photometry", "trends", "reddening")
    settings = ("MIN_PERIOD_DAYS", "MAX_PERIOD_DAYS", "MIN_POINTS", "CLIP")
    tables = (feature, TrendOffsets)
    joins = True

    def joins_on(self, ledger: Ledger, key: str) -> str:
        """Tiles that are too small to have trends all have the same, empty ones."""
        return ledger.digests["trends"][WHOLE_TILE]

    def read(self, job: Job, db: sa.Connection) -> FeatureInputs:
        return FeatureInputs(
            stars=curves.read_curves(db, job.sources),
            other_bands=curves.read_other_bands(db, job.sources, band_model.MIN_VISITS_IN_BAND),
            single_epoch=photometry.read_photometry(db, job.sources),
        )

    def compute(self, job: Job, inputs: FeatureInputs) -> Rows:
        measured = measure.measure(
            inputs.stars.curves,
            arrays.load_arrays(trends.Trends, job.stored("trends")),
            options.feature_options(job.workspace.settings),
            inputs.single_epoch,
            inputs.other_bands,
        )
        columns = {**measured.plain.columns, "source_id": inputs.stars.ids}
        return {
            feature: bulk.TypedRows.of(feature, columns),
            TrendOffsets: curves.offset_rows(inputs.stars, measured.trend_mag),
        }
