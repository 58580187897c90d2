"""Gives each RRab its reddening and distance."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Distance, Fit, Reddening, Source
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.repository import options
from carpyncho_like.repository.model_store import stored_model
from carpyncho_like.science.rrlyrae import distance, metallicity

if TYPE_CHECKING:
    import pandas as pd


class MeasureDistances(Step["pd.DataFrame"]):
    """Fills the table `distance`, from the fits that have [Fe/H] and from the reddening map."""

    name = "distance"
    needs = ("fit", "reddening")
    settings = (
        "LUMINOSITY_KS",
        "LUMINOSITY_H",
        "LUMINOSITY_J",
        "LUMINOSITY_FEH_SCALE",
        "A_KS_PER_E_JK",
        "A_KS_PER_E_HK",
    )
    tables = (Distance,)

    def read(self, job: Job, db: sa.Connection) -> pd.DataFrame:
        query = (
            sa.select(Fit.__table__, Reddening.e_jk, Reddening.e_jk_err, Reddening.on_vista_system)
            .join(Source, Source.id == Fit.source_id)
            .outerjoin(Reddening, Reddening.source_id == Source.id)
            .where(job.sources, Fit.feh.is_not(None))
        )
        return bulk.read(db, query).sort_values("source_id")

    def compute(self, job: Job, inputs: pd.DataFrame) -> Rows:
        if inputs.empty:
            return {}
        # One model has made all the fits of a batch.
        model = stored_model(job.workspace, inputs.model.iloc[0]).load(metallicity.RRabModel)
        relations, to_relation_scale = options.relations(job.workspace.settings, model)
        found = distance.distances(inputs, relations, to_relation_scale)
        return {Distance: found.assign(source_id=inputs.source_id).dropna(subset="distance_kpc")}
