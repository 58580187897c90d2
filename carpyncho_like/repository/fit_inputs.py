"""Chooses the sources of a batch that get a fit, and fits them in each aperture and period."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.models import Candidate, KnownVariable, Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.engine.step import Job
from carpyncho_like.formats.store.arrays import load_arrays
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.matched_points import Exposures
from carpyncho_like.repository.verdicts import rrab_by_verdict_alone
from carpyncho_like.science.core.curves import BANDS, Curves
from carpyncho_like.science.core.star_types import (
    RR_LYRAE_PERIOD_DAYS,
    is_undecided,
    rr_lyrae_subtype,
)
from carpyncho_like.science.detections.calibration import APERTURES, MAIN_APERTURE
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.rrlyrae.fit import band_means, best_aperture, fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import RRAB_PERIOD_DAYS, RRabModel, metallicity


@dataclass(frozen=True)
class FitInputs:
    stars: pd.DataFrame
    curves: dict[str, Curves]
    exposures: Exposures

    @classmethod
    def read(cls, job: Job, db: sa.Connection) -> Self:
        stars = _choose(job, db)
        chosen = Source.id.in_(stars.id.tolist())
        curves = {band: read_curves(db, chosen, band, detrend=band == "Ks")[1] for band in BANDS}
        return cls(stars, curves, Exposures.read(job, db))

    def fit(self, job: Job, model: RRabModel) -> pd.DataFrame:
        stars = self.stars
        apertures = self._apertures(job, "Ks")
        fits = _fit_best(apertures, stars.PeriodLS, model).assign(period_origin="search")
        listed = stars.listed_period.where(stars.is_rrab | stars.is_accepted)
        other = _fit_best(apertures, listed, model).assign(period_origin="catalogue")
        # Two starts that end on one peak differ only by rounding.
        same = (other.period - fits.period).abs() < 3 * fits.period_err
        ours_stands = (_misfit(fits) <= _misfit(other)) & fits.period.between(*RRAB_PERIOD_DAYS)
        better = other.period.notna() & ~same & ~ours_stands
        fits = pd.concat([fits[~better], other[better]]).sort_index()

        for band in ("J", "H"):
            undated = stars[[f"{band.lower()}_mag", f"{band.lower()}_err"]].to_numpy()
            means = [
                band_means(fits, band, c, model.shapes, undated) for c in self._apertures(job, band)
            ]
            by_aperture = pd.concat(means, keys=range(1, len(means) + 1))
            own = by_aperture.loc[list(zip(fits.aperture, fits.index, strict=True))]
            fits = fits.join(own.set_axis(fits.index))
        if len(apertures) == 1:
            fits["aperture"] = None
        # Any candidate may yet be accepted as an RRab; `catalog` shows [Fe/H] only for those.
        may_be_rrab = stars.is_rrab | stars.is_accepted | stars.subtype.notna()
        fits = fits.join(metallicity(fits[may_be_rrab], model))
        return fits.assign(source_id=stars.id, is_rrab=stars.is_rrab)

    def _apertures(self, job: Job, band: str) -> list[Curves]:
        """The stored curves stand for the third aperture, and for any that a star lacks."""
        stored = self.curves[band]
        if self.exposures.pawprints.empty:
            return [stored]
        found = self.exposures.curves(job, self.stars.id.to_numpy(), band, list(range(APERTURES)))
        if band == "Ks":
            trends = load_arrays(Trends, job.stored("trends"))
            found = [curves.with_mag(curves.mag - trends.zero_points(curves)) for curves in found]
        else:
            found = [c.merged(stored.where(stored.spread(c.counts == 0))) for c in found]
        found[MAIN_APERTURE] = stored
        return found


def _choose(job: Job, db: sa.Connection) -> pd.DataFrame:
    settings, period = job.workspace.settings, feature.c.PeriodLS
    possible = period.between(*RR_LYRAE_PERIOD_DAYS) & (
        feature.c.Period_fit < settings.FIT_BELOW_FAP
    )
    known = (KnownVariable.source_id == Source.id) & KnownVariable.is_best
    listed = sa.select(KnownVariable.period).where(KnownVariable.source_id == Source.id)
    listed = listed.where(KnownVariable.period > 0).correlate(Source)
    listed = listed.order_by(KnownVariable.is_best.desc(), KnownVariable.catalog).limit(1)
    accepted = rrab_by_verdict_alone(db, job.tile)[job.key]
    query = (
        sa.select(Source.id, Source.j_mag, Source.j_err, Source.h_mag, Source.h_err, period)
        .add_columns(Candidate.subtype, KnownVariable.vs_type, possible.label("possible"))
        .add_columns(listed.scalar_subquery().label("listed_period"))
        .outerjoin(feature, feature.c.source_id == Source.id)
        .outerjoin(Candidate, Candidate.source_id == Source.id)
        .outerjoin(KnownVariable, known)
        .where(job.sources)
        .where(possible | Candidate.is_candidate | KnownVariable.is_best | Source.id.in_(accepted))
    )
    stars = bulk.read(db, query)
    known_as = rr_lyrae_subtype(stars.vs_type)
    # A catalogue's word goes before the classifier's, unless it says no more than "RR Lyrae".
    stars["is_rrab"] = known_as.mask(is_undecided(stars.vs_type), stars.subtype).eq("RRab")
    stars["is_accepted"] = stars.id.isin(accepted)
    is_typed = stars.subtype.notna() | known_as.notna() | stars.is_accepted
    wanted = stars.possible.isin([True]) | is_typed
    return stars[wanted].sort_values("id", ignore_index=True)


def _fit_best(apertures: list[Curves], period: pd.Series, model: RRabModel) -> pd.DataFrame:
    return best_aperture([fit_rrab(c, period.to_numpy(), model.shapes)[0] for c in apertures])


def _misfit(fits: pd.DataFrame) -> np.ndarray:
    """Before the clip, so that both periods are judged on the same points."""
    return fits.first_pass_cost / fits.n_initial
