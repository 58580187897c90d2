"""Gives each fitted star its reddening and distance, or the reason that it has none."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Distance, DistanceNote, Fit, Reddening, Source
from carpyncho_like.config import LAW_SETTINGS, LUMINOSITY_SETTINGS
from carpyncho_like.engine.ledger import Ledger, signature_in
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.repository import options
from carpyncho_like.repository.model_store import stored_model
from carpyncho_like.science.properties import distance, reddening
from carpyncho_like.science.rrlyrae import metallicity, results

if TYPE_CHECKING:
    import pandas as pd

_FITTED_STARS = (
    sa.select(Fit.__table__, Reddening.e_jk, Reddening.e_jk_err, Reddening.on_vista_system)
    .join(Source, Source.id == Fit.source_id)
    .outerjoin(Reddening, Reddening.source_id == Source.id)
    .where(Fit.type_origin.is_not(None))
    .order_by(Source.id)
)


class MeasureDistances(Step["pd.DataFrame | None"]):
    """Fills `distance` and `distance_note`, from the fits and the reddening map."""

    name = "distance"
    version = 2
    needs = ("fit", "reddening")
    settings = (*LUMINOSITY_SETTINGS, *LAW_SETTINGS)
    tables = (Distance, DistanceNote)
    joins = True

    def joins_on(self, ledger: Ledger, key: str) -> str:
        """Fits with the same signature were made with the same model."""
        return signature_in(ledger.fingerprints["fit"][key])

    def read(self, job: Job, db: sa.Connection) -> pd.DataFrame | None:
        rows = db.execute(_FITTED_STARS.where(job.sources)).all()
        return bulk.to_frame(rows, list(_FITTED_STARS.selected_columns)) if rows else None

    def compute(self, job: Job, inputs: pd.DataFrame | None) -> Rows:
        if inputs is None:
            return {}
        # One model has made all the fits of a batch.
        model = stored_model(job.workspace, inputs.model.iloc[0]).load(metallicity.RRabModel)
        stars = results.RESULTS.from_frame(inputs)
        on_vista_system = inputs.on_vista_system.to_numpy(bool, na_value=False)
        reddening.take_map(stars, on_vista_system)
        distance.add_distances(stars, options.calibration(job.workspace.settings, model))
        found = results.RESULTS.as_frame(stars).assign(source_id=inputs.source_id.to_numpy())
        return {
            Distance: found[Distance.__table__.columns.keys()].dropna(subset="distance_kpc"),
            DistanceNote: found[["source_id", "distance_reason"]].dropna(),
        }
