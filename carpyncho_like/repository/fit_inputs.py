"""Reads the sources of a batch that are to be fitted, and their curves in each aperture."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Candidate, KnownVariable, Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.engine.step import Job
from carpyncho_like.formats.store.arrays import load_arrays
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.matched_points import Exposures
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.repository.verdicts import verdicts_for_fits
from carpyncho_like.science.classify.decision import DECISION_NEEDS, true_periods
from carpyncho_like.science.classify.var_types import RRAB, RRC
from carpyncho_like.science.core.curves import BANDS, Curves
from carpyncho_like.science.core.star_types import RR_LYRAE_PERIOD_DAYS
from carpyncho_like.science.detections.calibration import MAIN_APERTURE
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.properties.characterise import Observed, undated_magnitudes
from carpyncho_like.science.properties.fit_types import DISTANCE_TYPES, RRD, adopt_types

# What the classifier, or the account of another type, says of a star's period.
PERIOD_COLUMNS = ["period", "rival_period", "rival_margin", "period_is_doubtful"]


@dataclass(frozen=True)
class FitInputs:
    """What the database holds for a batch's fits. `stars` and `curves` are in order of id."""

    model: Model
    stars: pd.DataFrame
    curves: dict[str, Curves]
    exposures: Exposures

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self | None:
        """Choose the batch's stars, and read their stored curves. None if there are none."""
        stars = _chosen_stars(job, db)
        if stars is None or stars.empty:
            return None
        model = model_in_use(job.workspace, db, "rrab")
        chosen = Source.id.in_(stars.id.tolist())
        curves = {}
        for band in BANDS:
            _, curves[band] = read_curves(db, chosen, band, detrend=band == "Ks")
        return cls(model, stars, curves, Exposures.read(job, db))

    def observed(self, job: Job) -> Observed:
        """The stars as the science takes them, with their other apertures from the store."""
        stars = self.stars
        return Observed(
            apertures={band: self._apertures(job, band) for band in BANDS},
            period=stars.period.to_numpy(),
            fit_type=stars.fit_type.to_numpy(object),
            period_is_doubtful=stars.period_is_doubtful.to_numpy(float, na_value=np.nan),
            listed_period=stars.listed_period.where(stars.type_origin.notna()).to_numpy(),
            undated=undated_magnitudes(stars),
        )

    def _apertures(self, job: Job, band: str) -> list[Curves]:
        """The stored curves stand for the main aperture, and for any J or H that a star lacks."""
        stored = self.curves[band]
        if not self.exposures.pawprints:
            return [stored]
        ids = self.stars.id.to_numpy()
        measured = self.exposures.other_curves(job, ids, band)
        apertures = []
        if band == "Ks":
            trends = load_arrays(Trends, job.stored("trends"))
            for curves in measured:
                apertures.append(curves.with_mag(curves.mag - trends.zero_points(curves)))
        else:
            for curves in measured:
                has_no_points = curves.counts == 0
                apertures.append(curves.merged(stored.where(stored.spread(has_no_points))))
        apertures.insert(MAIN_APERTURE, stored)
        return apertures


def _chosen_stars(job: Job, db: sa.Connection) -> pd.DataFrame | None:
    """Those with a type that gives a distance or a reviewer's period, and those tried as RRab."""
    requests = {each.source_id: each for each in verdicts_for_fits(db, job.tile)[job.key]}
    limits = {"max_fap": job.workspace.settings.FIT_BELOW_FAP, "reviewed": list(requests)}
    rows = db.execute(_stars_query().where(job.sources), limits).all()
    if not rows:
        return None
    stars = bulk.to_frame(rows, list(_stars_query().selected_columns))
    reviewed_type = stars.id.map({source: each.stated_type for source, each in requests.items()})
    given_period = stars.id.map({source: each.period for source, each in requests.items()})
    stars["reviewer_period"] = given_period.astype(float)
    has_given_period = stars.reviewer_period.notna()
    adopted = adopt_types(reviewed_type, stars.vs_type, stars.var_type)
    has_own_fit = adopted.fit_type.isin(DISTANCE_TYPES) | has_given_period
    stars["fit_type"] = adopted.fit_type.where(has_own_fit, RRAB)
    stars["type_origin"] = adopted.type_origin.where(has_own_fit)

    # A star that the classifier takes for something else has the period of its own type's account.
    as_classified = stars.fit_type.replace(RRD, RRC)
    overruled = stars[has_own_fit & as_classified.ne(stars.var_type)]
    if len(overruled):
        needs = sa.select(feature.c.source_id, *feature.c[*DECISION_NEEDS])
        features = bulk.read(db, needs.where(feature.c.source_id.in_(overruled.id.tolist())))
        features = features.set_index("source_id").reindex(overruled.id).set_axis(overruled.index)
        periods = true_periods(features, as_classified[overruled.index])
        for name in PERIOD_COLUMNS:
            stars.loc[overruled.index, name] = periods[name]
    stars["period"] = stars.reviewer_period.fillna(stars.period)
    stars.loc[has_given_period, ["listed_period", "rival_period", "rival_margin"]] = np.nan
    stars.loc[has_given_period, "period_is_doubtful"] = False
    is_wanted = has_own_fit | stars.is_possible.astype(bool)
    return stars[is_wanted].sort_values("id", ignore_index=True)


@cache
def _stars_query() -> sa.Select[Any]:
    """The sources that anyone gives a type, or that have a sure period like an RR Lyrae's."""
    is_periodic = feature.c.Period_fit < sa.bindparam("max_fap")
    is_possible = Candidate.period.between(*RR_LYRAE_PERIOD_DAYS) & is_periodic
    is_reviewed = Source.id.in_(sa.bindparam("reviewed", expanding=True))
    has_type = Candidate.var_type.is_not(None) | KnownVariable.is_best | is_reviewed
    return (
        sa.select(
            *Source.__table__.c["id", "j_mag", "j_err", "h_mag", "h_err"],
            *Candidate.__table__.c[*PERIOD_COLUMNS, "var_type"],
            KnownVariable.vs_type,
            sa.func.coalesce(is_possible, sa.false()).label("is_possible"),
            _listed_period().label("listed_period"),
        )
        .outerjoin(feature, feature.c.source_id == Source.id)
        .outerjoin(Candidate, Candidate.source_id == Source.id)
        .outerjoin(KnownVariable, (KnownVariable.source_id == Source.id) & KnownVariable.is_best)
        .where(is_possible | has_type)
    )


def _listed_period() -> sa.ScalarSelect[float | None]:
    """A source's period in the catalogue that gives its type, else in the first that has one."""
    return (
        sa.select(KnownVariable.period)
        .where(KnownVariable.source_id == Source.id, KnownVariable.period > 0)
        .correlate(Source)
        .order_by(KnownVariable.is_best.desc(), KnownVariable.catalog)
        .limit(1)
        .scalar_subquery()
    )
