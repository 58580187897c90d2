"""Reads each source's reddening off the loaded maps."""

from carpyncho_like.catalog.models import Reddening
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store import position_index
from carpyncho_like.repository import reddening_maps


class Deredden(Step[None]):
    """Gives each source that a map covers its colour excess, E(J-Ks)."""

    name = "reddening"
    needs = ("positions", "extinction")
    per_batch = False
    tables = (Reddening,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        """It runs with no map too, so that the steps that need it can go on."""
        if not ledger.digests["positions"]:
            return {}
        return {WHOLE_TILE: [ledger.digests[name] for name in self.needs]}

    def compute(self, job: Job, inputs: None) -> Rows:
        if not job.digests["extinction"]:
            return {}
        sources = position_index.load_positions(job.stored("positions"))
        if len(sources.ids) == 0:
            return {}
        maps = [job.stored("extinction", filename) for filename in job.digests["extinction"]]
        return {Reddening: reddening_maps.reddening_rows(sources, maps)}
