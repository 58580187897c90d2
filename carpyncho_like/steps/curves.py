"""Builds each source's light curves from its matched detections and its master's J and H."""

from __future__ import annotations

import sqlalchemy as sa

from carpyncho_like.catalog.models import LightCurve
from carpyncho_like.engine.ledger import Ledger, fingerprint
from carpyncho_like.engine.recorded import MAGNITUDES
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import raw_curves
from carpyncho_like.repository.exposures import read_exposures, repeats_among
from carpyncho_like.support import memory


class BuildCurves(Step["raw_curves.RawBatch"]):
    """Turns the detections, which are kept by pawprint, into a curve for each source and band."""

    name = "curves"
    version = 2
    needs = (MAGNITUDES, "match", "zero_points")
    tables = (LightCurve,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """An imported tile has no master, and `import` records its curves."""
        if not ledger.digests["master"]:
            return {}
        exposures = read_exposures(ledger.db, ledger.tile)
        pawprints = sorted((each.name, each.number, each.band, each.mjd) for each in exposures)
        repeats = repeats_among(exposures)
        files = [ledger.digests[step] for step in ("pawprints", "match", "zero_points")]
        points = fingerprint(pawprints, repeats, files)
        return {batch: (digest, points) for batch, digest in ledger.digests[MAGNITUDES].items()}

    def read(self, job: Job, db: sa.Connection) -> raw_curves.RawBatch:
        return raw_curves.RawBatch.read(job, db)

    def compute(self, job: Job, inputs: raw_curves.RawBatch) -> Rows:
        memory.keep_freed_memory()
        return {LightCurve: inputs.light_curve_rows(job)}
