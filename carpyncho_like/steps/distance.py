"""Gives each RRab its reddening and distance."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Distance, Fit, Reddening, Source
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.repository.model_store import stored_model


class MeasureDistances(Step):
    name = "distance"
    needs = ("fit", "reddening")
    settings = (
        *("LUMINOSITY_KS", "LUMINOSITY_H", "LUMINOSITY_J", "LUMINOSITY_FEH_SCALE"),
        *("A_KS_PER_E_JK", "A_KS_PER_E_HK"),
    )
    tables = (Distance,)

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.catalog import bulk

        query = (
            sa.select(Fit.__table__, Reddening.e_jk, Reddening.e_jk_err, Reddening.on_vista_system)
            .join(Source, Source.id == Fit.source_id)
            .outerjoin(Reddening, Reddening.source_id == Source.id)
            .where(job.sources, Fit.feh.is_not(None))
        )
        return bulk.read(db, query).sort_values("source_id")

    def compute(self, job: Job, inputs: Any) -> Rows:
        from carpyncho_like.repository.options import relations
        from carpyncho_like.science.rrlyrae.distance import distances
        from carpyncho_like.science.rrlyrae.metallicity import RRabModel

        if inputs.empty:
            return {}
        model = stored_model(job.workspace, inputs.model.iloc[0]).load(RRabModel)
        found = distances(inputs, *relations(job.workspace.settings, model))
        return {Distance: found.assign(source_id=inputs.source_id).dropna(subset="distance_kpc")}
