"""Lets a release follow a review at once, by doing the fits that its verdicts ask for."""

from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.engine.pools import Pool
from carpyncho_like.engine.runner import Runner
from carpyncho_like.engine.status import pending_work
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.verdicts import verdicts_for_fits

REFIT_STEPS = ("fit", "distance")


def refit_after_verdicts(workspace: Workspace, tiles: list[str]) -> None:
    """Redo the fits and distances of reviewed tiles, if those are all that is pending."""
    with workspace.database.connect() as db:
        reviewed = [tile for tile in tile_names(db, tiles) if verdicts_for_fits(db, tile)]
    if not reviewed:
        return
    pending_steps = {work.step for work in pending_work(workspace, reviewed, [])}
    if pending_steps and pending_steps.issubset(REFIT_STEPS):
        steps = [step.name for step in workspace.pipeline.steps if step.name in REFIT_STEPS]
        with Pool(workspace.settings.WORKERS) as pool:
            Runner(workspace, pool).run(reviewed, steps)
