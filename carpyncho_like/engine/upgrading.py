"""Makes a workspace, or brings one up to this version: its database, models and `settings.py`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.migration import apply_migrations, migrating
from carpyncho_like.catalog.models import StoredModel
from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.catalog.schema import stored_revision
from carpyncho_like.config import Settings
from carpyncho_like.engine.settings_file import (
    has_heading_of_0_1_0,
    retire_old_defaults,
    write_template,
)
from carpyncho_like.engine.workspace import Workspace

REVISION_OF_0_1_0 = "0001"


def create_workspace(root: Path, settings: Settings | None = None) -> Workspace:
    """Make what is missing, and keep what is there. `settings` take the place of the file's."""
    for folder in ("input", "store", "pipelines"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    if not (root / "settings.py").exists():
        write_template(root / "settings.py")
    workspace = Workspace(root, settings)
    upgrade(workspace)
    return workspace


def upgrade(workspace: Workspace) -> None:
    """Apply the migrations that the workspace's database lacks."""
    with upgrading(workspace) as db:
        apply_migrations(db)


@contextmanager
def upgrading(workspace: Workspace) -> Iterator[sa.Connection]:
    """A connection to apply the migrations on."""
    workspace.require_writable()
    settings = workspace.root / "settings.py"
    with migrating(workspace.database) as db:
        # Only this once: an old default that the user sets later is a choice.
        is_from_0_1_0 = stored_revision(db) == REVISION_OF_0_1_0 or has_heading_of_0_1_0(settings)
        yield db
        _retire_outdated_classifier(db)
        # Before the commit, so that an upgrade that is killed here is done again.
        copy = retire_old_defaults(settings) if is_from_0_1_0 else None
        if copy:
            print(
                f"commented out the lines of {settings} that held 0.1.0's defaults, so that this "
                f"version's apply; the file as it was is {copy.name}",
                file=sys.stderr,
            )


def _retire_outdated_classifier(db: sa.Connection) -> None:
    """One that learned from other features would fail every run. It stays stored and listed."""
    is_in_use = (StoredModel.kind == "classifier") & StoredModel.in_use
    model = db.execute(sa.select(StoredModel).where(is_in_use)).first()
    if model is None:
        return
    version = json.loads(model.card)["feature_version"]
    if version == FEATURE_VERSION:
        return
    db.execute(sa.update(StoredModel).where(is_in_use).values(in_use=False))
    print(
        f"switched from the classifier {model.name} to bundled-classifier: {model.name} was "
        f"trained on version {version} of the features, and some have another meaning in version "
        f"{FEATURE_VERSION}, so it can no longer score. It stays in `models list`; after `run`, "
        "`carpyncho-like train` makes a new one from the same stars",
        file=sys.stderr,
    )
