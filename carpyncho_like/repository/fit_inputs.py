"""Reads the sources of a batch that are to get an RRab fit, and their curves in each aperture."""

from dataclasses import dataclass
from typing import Self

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
from carpyncho_like.repository.verdicts import rrab_by_verdict_alone
from carpyncho_like.science.core.curves import BANDS, Curves
from carpyncho_like.science.core.star_types import RR_LYRAE_PERIOD_DAYS, rr_lyrae_subtype
from carpyncho_like.science.detections.calibration import APERTURES, MAIN_APERTURE
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.rrlyrae.characterise import Observed, is_rrab, undated_magnitudes


@dataclass(frozen=True)
class FitInputs:
    """What the database holds for a batch's fits. `stars` and `curves` are in order of id."""

    model: Model
    stars: pd.DataFrame
    curves: dict[str, Curves]
    exposures: Exposures

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        """Choose the batch's stars, and read their stored curves."""
        model = model_in_use(job.workspace, db, "rrab")
        stars = _read_stars(job, db)
        chosen = Source.id.in_(stars.id.tolist())
        curves = {}
        for band in BANDS:
            _, curves[band] = read_curves(db, chosen, band, detrend=band == "Ks")
        return cls(model, stars, curves, Exposures.read(job, db))

    def observed(self, job: Job) -> Observed:
        """The stars as the science takes them, with their other apertures from the store."""
        stars = self.stars
        called_rrab = stars.is_rrab | stars.is_accepted
        # Any candidate may yet be accepted as an RRab; `catalog` shows [Fe/H] only for those.
        may_be_rrab = called_rrab | stars.subtype.notna()
        # An RRab that the classifier takes for something else has its period as an RRab.
        is_overruled = called_rrab & stars.subtype.ne("RRab") & stars.period_rrab.notna()
        return Observed(
            apertures={band: self._apertures(job, band) for band in BANDS},
            period=stars.period.mask(is_overruled, stars.period_rrab).to_numpy(),
            may_be_rrab=may_be_rrab.to_numpy(),
            listed_period=stars.listed_period.where(called_rrab).to_numpy(),
            undated=undated_magnitudes(stars),
        )

    def _apertures(self, job: Job, band: str) -> list[Curves]:
        """The stored curves stand for the main aperture, and for any J or H that a star lacks."""
        stored = self.curves[band]
        if self.exposures.pawprints.empty:
            return [stored]
        ids = self.stars.id.to_numpy()
        measured = self.exposures.curves(job, ids, band, list(range(APERTURES)))
        apertures = []
        if band == "Ks":
            trends = load_arrays(Trends, job.stored("trends"))
            for curves in measured:
                apertures.append(curves.with_mag(curves.mag - trends.zero_points(curves)))
        else:
            for curves in measured:
                has_no_points = curves.counts == 0
                apertures.append(curves.merged(stored.where(stored.spread(has_no_points))))
        apertures[MAIN_APERTURE] = stored
        return apertures


def _read_stars(job: Job, db: sa.Connection) -> pd.DataFrame:
    """The sources that have a sure period in the range of RR Lyrae, or that anyone calls one."""
    accepted = rrab_by_verdict_alone(db, job.tile)[job.key]
    is_periodic = feature.c.Period_fit < job.workspace.settings.FIT_BELOW_FAP
    is_possible = Candidate.period.between(*RR_LYRAE_PERIOD_DAYS) & is_periodic
    query = (
        sa.select(
            Source.id,
            Source.j_mag,
            Source.j_err,
            Source.h_mag,
            Source.h_err,
            Candidate.period,
            feature.c.period_rrab,
            Candidate.subtype,
            KnownVariable.vs_type,
            sa.func.coalesce(is_possible, sa.false()).label("is_possible"),
            _listed_period().label("listed_period"),
        )
        .outerjoin(feature, feature.c.source_id == Source.id)
        .outerjoin(Candidate, Candidate.source_id == Source.id)
        .outerjoin(KnownVariable, (KnownVariable.source_id == Source.id) & KnownVariable.is_best)
        .where(job.sources)
        .where(
            is_possible | Candidate.is_candidate | KnownVariable.is_best | Source.id.in_(accepted)
        )
    )
    stars = bulk.read(db, query)
    stars["is_rrab"] = is_rrab(stars.vs_type, otherwise=stars.subtype)
    stars["is_accepted"] = stars.id.isin(accepted)
    is_listed_rr_lyrae = rr_lyrae_subtype(stars.vs_type).notna()
    is_called_rr_lyrae = stars.subtype.notna() | is_listed_rr_lyrae | stars.is_accepted
    wanted = stars.is_possible.astype(bool) | is_called_rr_lyrae
    return stars[wanted].sort_values("id", ignore_index=True)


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
