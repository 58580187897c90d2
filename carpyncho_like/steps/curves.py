"""Builds each source's light curves from its matched detections and its master's J and H."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import LightCurve, Pawprint
from carpyncho_like.catalog.queries import tile_id
from carpyncho_like.engine.ledger import Ledger, fingerprint
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.exposures import repeated_pawprints

# A detection this close in time to the master's epoch is what the master was made from.
SAME_VISIT_DAYS = 0.01
UNKNOWN_ERROR_MAG = 0.05


class BuildCurves(Step):
    name = "curves"
    version = 2
    needs = ("photometry", "match", "zero_points")
    tables = (LightCurve,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """An imported tile has no master, and `import` records its curves."""
        if not ledger.digests["master"]:
            return {}
        numbers = sa.select(Pawprint.name, Pawprint.number, Pawprint.band, Pawprint.mjd)
        pawprints = sorted(
            map(tuple, ledger.db.execute(numbers.where(Pawprint.tile_id == tile_id(ledger.tile))))
        )
        repeats = repeated_pawprints(ledger.db, ledger.tile)
        points = fingerprint(
            pawprints, repeats, ledger.digests["match"], ledger.digests["zero_points"]
        )
        return {key: (sources, points) for key, sources in ledger.digests["photometry"].items()}

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.matched_points import Exposures
        from carpyncho_like.repository.sources import PHOTOMETRY, read_sources

        return read_sources(db, job.sources, "id", *PHOTOMETRY), Exposures.read(job, db)

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.repository.curves import curve_rows
        from carpyncho_like.science.core.curves import BANDS
        from carpyncho_like.science.detections.calibration import MAIN_APERTURE

        sources, exposures = inputs
        ids, rows = sources.id.to_numpy(), []
        for band in BANDS:
            (curves,) = exposures.curves(job, ids, band, [MAIN_APERTURE])
            rows.append(
                curve_rows(
                    ids, band, curves if band == "Ks" else _with_master(curves, sources, band)
                )
            )
        return {LightCurve: pd.concat(rows).sort_values(["source_id", "band"])}


def _with_master(curves: Any, sources: Any, band: str) -> Any:
    hmjd, mag, err = (sources[f"{band.lower()}_{name}"] for name in ("hmjd", "mag", "err"))
    repeated = curves.sum(abs(curves.hmjd - curves.spread(hmjd.to_numpy())) < SAME_VISIT_DAYS) > 0
    points = hmjd.mask(repeated), mag, err.fillna(UNKNOWN_ERROR_MAG)
    return curves.merged(curves.from_points(sources.index, *points, stars=len(sources)))
