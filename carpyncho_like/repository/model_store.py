"""The models of a workspace, and which of them its runs use."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import StoredModel
from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.model_files import (
    BUNDLED,
    CARD_FILE,
    Model,
    write_card,
    write_model,
)
from carpyncho_like.science.classify import classifier
from carpyncho_like.science.rrlyrae import metallicity

# Where the kind is known, this stands for the bundled model of that kind.
BUNDLED_ALIAS = "bundled"
_VALID_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,59}")
_IN_USE = sa.select(StoredModel.name, StoredModel.card).where(
    StoredModel.kind == sa.bindparam("kind"), StoredModel.in_use
)


def stored_model(workspace: Workspace, name: str) -> Model:
    """The bundled or stored model that a row of results names."""
    for model in BUNDLED.values():
        if model.name == name:
            return model
    return Model(_folder(workspace, name))


def load_any(model: Model) -> classifier.Classifier | metallicity.RRabModel:
    """Load a model as the kind that its card states."""
    if model.card["kind"] == "rrab":
        return model.load(metallicity.RRabModel)
    return load_classifier(model)


def load_classifier(model: Model) -> classifier.Classifier:
    """Load a classifier, unless it was trained on features that were defined differently."""
    version = model.card["feature_version"]
    if version != FEATURE_VERSION:
        raise CarpynchoError(
            f"{model.name} was trained on version {version} of the features, and these are version "
            f"{FEATURE_VERSION}; train it again, or use bundled-classifier"
        )
    return model.load(classifier.Classifier)


def model_in_use(workspace: Workspace, db: sa.Connection, kind: str) -> Model:
    """The model of this kind that the user has chosen, or else the bundled one."""
    row = db.execute(_IN_USE, {"kind": kind}).first()
    if row is None:
        return BUNDLED[kind]
    return _with_readable_card(workspace, row.name, row.card)


def all_models(workspace: Workspace | None) -> list[Model]:
    """The bundled models, then those of the workspace in the order of their names."""
    models = list(BUNDLED.values())
    if workspace is not None:
        with workspace.database.connect() as db:
            rows = sorted(db.execute(sa.select(StoredModel.name, StoredModel.card)))
        models += [_with_readable_card(workspace, row.name, row.card) for row in rows]
    return models


def find_model(
    workspace: Workspace | None, name: str | Path | None, kind: str | None = None
) -> Model:
    """The model of this name or in this folder. With no name, the one of this kind in use."""
    if name is None:
        if workspace is None:
            return BUNDLED[str(kind)]
        with workspace.database.connect() as db:
            return model_in_use(workspace, db, str(kind))
    name = str(name)
    if name == BUNDLED_ALIAS and kind:
        return BUNDLED[kind]

    by_name = {model.name: model for model in all_models(workspace)}
    if name in by_name:
        model = by_name[name]
    elif Path(name, CARD_FILE).is_file():
        model = Model(Path(name))
    else:
        raise CarpynchoError(f"no model {name}; there are {', '.join(by_name)}; see `models add`")
    if kind not in (None, model.card["kind"]):
        raise CarpynchoError(f"{name} is a model of kind {model.card['kind']}, not {kind}")
    return model


def check_new_name(workspace: Workspace, name: str) -> None:
    """Refuse a name that cannot be a folder's, or that is taken in any mix of capitals."""
    if not _VALID_NAME.fullmatch(name):
        raise CarpynchoError("a model's name takes up to 60 letters, digits, dots and dashes")
    taken = {model.name.lower() for model in all_models(workspace)} | {BUNDLED_ALIAS}
    if name.lower() in taken:
        raise CarpynchoError(
            f"the model {name} exists, and a model never changes; use another name"
        )


def add_model(
    workspace: Workspace, name: str, trained: object, card: Mapping[str, object]
) -> Model:
    """Store a model. Its files are written first, and it exists once it has its row."""
    folder = _folder(workspace, name)
    with workspace.database.connect() as db, workspace.database.claim(db, "models", wait=True):
        check_new_name(workspace, name)
        shutil.rmtree(folder, ignore_errors=True)  # What an interrupted attempt has left.
        model = write_model(folder, trained, card)
        row = {"name": name, "kind": card["kind"], "in_use": False, "card": json.dumps(model.card)}
        db.execute(sa.insert(StoredModel).values(row))
    return model


def use_model(workspace: Workspace, model: Model) -> None:
    """Make runs use this model in place of any other of its kind."""
    if model not in all_models(workspace):
        raise CarpynchoError(
            f"first add it: `carpyncho-like models add NAME --from {model.folder}`"
        )
    with workspace.database.connect() as db, transaction(db):
        of_kind = sa.update(StoredModel).where(StoredModel.kind == model.card["kind"])
        db.execute(of_kind.values(in_use=StoredModel.name == model.name))


def _folder(workspace: Workspace, name: str) -> Path:
    return workspace.store / "models" / name


def _with_readable_card(workspace: Workspace, name: str, card_json: str) -> Model:
    """A card that cannot be read is written again, from its copy in the table `model`."""
    model = stored_model(workspace, name)
    try:
        _ = model.card
    except CarpynchoError:
        write_card(model.folder, json.loads(card_json))
    return model
