"""A run with nothing to do, on a workspace the size of the whole survey.

The pawprints are empty files, entered in the ledger as loaded; only their names and times count.
"""

from pathlib import Path

import sqlalchemy as sa

from benchmarks.tools import command, show
from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import Unit
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.stored_files import NO_ROWS, digest_with_file
from tests.support.commands import Survey

TILES, PAWPRINTS = 348, 400


def main(folder: Path) -> None:
    workspace = Survey(folder / "survey").workspace
    with workspace.database.connect() as db, transaction(db):
        for tile in (f"t{number}" for number in range(TILES)):
            (files := workspace.input / tile / "pawprints").mkdir(parents=True)
            for number in range(PAWPRINTS):
                (files / f"v20100422_{number:05d}_st_cat.fits").touch()
            planned = workspace.pipeline["pawprints"].fingerprints(workspace, Ledger(db, tile))
            for key in planned:
                job = Job(workspace, workspace.pipeline["pawprints"], tile, key)
                job.draft.touch()
                digest = digest_with_file(NO_ROWS, job.draft)
                job.draft.rename(job.file("pawprints", key, digest).path)
            unit = {"tile": tile, "step": "pawprints", "digest": digest}
            db.execute(
                sa.insert(Unit), [unit | {"key": k, "fingerprint": f} for k, f in planned.items()]
            )
    show("the first look at every unit", f"{command('run', '-w', workspace.root).seconds:.1f} s")
    for verb in ("run", "status"):
        show(
            f"idle {verb}",
            f"{min(command(verb, '-w', workspace.root).seconds for _ in range(3)):.2f} s",
        )
