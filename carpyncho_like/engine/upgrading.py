"""Makes a workspace, or brings one up to this version: its database, store and `settings.py`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.migration import apply_migrations, migrating
from carpyncho_like.catalog.models import StoredModel
from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.catalog.schema import stored_revision
from carpyncho_like.config import Settings
from carpyncho_like.engine import store_upgrade
from carpyncho_like.engine.settings_file import (
    has_heading_of_0_1_0,
    retire_old_defaults,
    write_template,
)
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import OutageError
from carpyncho_like.support.files import is_out_of_space

REVISION_OF_0_1_0 = "0001"
# The tables are new, and the store is not yet.
REVISION_WITH_OLD_STORE = "0003"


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
        reached = stored_revision(db) or ""
        has_old_store = reached > REVISION_WITH_OLD_STORE and bool(store_upgrade.old_digests(db))
        if has_old_store:
            _set_revision(db, REVISION_WITH_OLD_STORE)
    if has_old_store:
        _upgrade_store(workspace, reached)


def _upgrade_store(workspace: Workspace, revision: str) -> None:
    """Convert the files, and only then give the database the revision that lets it be opened."""
    database = workspace.database
    with database.connect() as db, database.claim(db, "schema", wait=True):
        try:
            digests = store_upgrade.convert_files(workspace, db)
        except OSError as error:
            if not is_out_of_space(error):
                raise
            raise OutageError(
                f"{workspace.store}: {error.strerror}; make room for one pawprint, and repeat "
                "`carpyncho-like db upgrade`"
            ) from None
        with transaction(db):
            store_upgrade.record_digests(db, digests)
            _set_revision(db, revision)


def _set_revision(db: sa.Connection, revision: str) -> None:
    db.execute(sa.text("UPDATE alembic_version SET version_num = :to"), {"to": revision})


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
