"""The models of a workspace, and which of them its runs use."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.models import StoredModel
from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.model_files import BUNDLED, Model, write_card, write_model


def stored_model(workspace: Workspace, name: str) -> Model:
    bundled = {model.name: model for model in BUNDLED.values()}
    return bundled.get(name) or Model(workspace.store / "models" / name)


def _with_card(workspace: Workspace, name: str, card_json: str) -> Model:
    """A card that cannot be read is written again, from its copy in the table `model`."""
    model = stored_model(workspace, name)
    try:
        _ = model.card
    except CarpynchoError:
        write_card(model.folder, json.loads(card_json))
    return model


def load_any(model: Model) -> Any:
    from carpyncho_like.science.rrlyrae.metallicity import RRabModel

    return model.load(RRabModel) if model.card["kind"] == "rrab" else load_classifier(model)


def load_classifier(model: Model) -> Any:
    from carpyncho_like.science.classify.classifier import Classifier

    if (version := model.card["feature_version"]) != FEATURE_VERSION:
        raise CarpynchoError(
            f"{model.name} was trained on version {version} of the features, and these are version "
            f"{FEATURE_VERSION}; train it again, or use bundled-classifier"
        )
    return model.load(Classifier)


def model_in_use(workspace: Workspace, db: sa.Connection, kind: str) -> Model:
    in_use = sa.select(StoredModel).where(StoredModel.kind == kind, StoredModel.in_use)
    row = db.execute(in_use).first()
    return _with_card(workspace, row.name, row.card) if row else BUNDLED[kind]


def all_models(workspace: Workspace | None) -> list[Model]:
    if workspace is None:
        return list(BUNDLED.values())
    with workspace.database.connect() as db:
        rows = sorted(db.execute(sa.select(StoredModel.name, StoredModel.card)))
    return [*BUNDLED.values(), *(_with_card(workspace, name, card) for name, card in rows)]


def find_model(workspace: Workspace | None, name: str | None, kind: str | None = None) -> Model:
    """By name or folder. With no name, the one of this kind that is in use."""
    if name is None or (name == "bundled" and kind):
        if workspace is None or name:
            return BUNDLED[str(kind)]
        with workspace.database.connect() as db:
            return model_in_use(workspace, db, str(kind))
    models = {model.name: model for model in all_models(workspace)}
    if name not in models and not Path(name, "card.json").is_file():
        raise CarpynchoError(f"no model {name}; there are {', '.join(models)}; see `models add`")
    model = models.get(name) or Model(Path(name))
    if kind not in (None, model.card["kind"]):
        raise CarpynchoError(f"{name} is a model of kind {model.card['kind']}, not {kind}")
    return model


def check_new_name(workspace: Workspace, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,59}", name):
        raise CarpynchoError("a model's name takes up to 60 letters, digits, dots and dashes")
    if name.lower() in {"bundled", *(model.name.lower() for model in all_models(workspace))}:
        raise CarpynchoError(
            f"the model {name} exists, and a model never changes; use another name"
        )


def add_model(workspace: Workspace, name: str, arrays: Any, card: dict[str, Any]) -> Model:
    """It counts as stored once it has its row."""
    folder = workspace.store / "models" / name
    with workspace.database.connect() as db, workspace.database.claim(db, "models", wait=True):
        check_new_name(workspace, name)
        shutil.rmtree(folder, ignore_errors=True)  # What an interrupted attempt has left.
        model = write_model(folder, arrays, card)
        row = {"name": name, "kind": card["kind"], "in_use": False, "card": json.dumps(model.card)}
        db.execute(sa.insert(StoredModel).values(row))
    return model


def use_model(workspace: Workspace, model: Model) -> None:
    if model not in all_models(workspace):
        raise CarpynchoError(
            f"first add it: `carpyncho-like models add NAME --from {model.folder}`"
        )
    with workspace.database.connect() as db, transaction(db):
        of_kind = sa.update(StoredModel).where(StoredModel.kind == model.card["kind"])
        db.execute(of_kind.values(in_use=StoredModel.name == model.name))
