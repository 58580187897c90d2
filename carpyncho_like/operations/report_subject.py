"""What both kinds of report say of the model, and of the stars that it was trained on."""

from collections.abc import Iterable

import pandas as pd

from carpyncho_like.catalog.database import now
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store.model_files import BUNDLED, Model
from carpyncho_like.science.classify.reports import Subject

# Carpyncho's id of a bulge star holds the number of its tile: 32780000000001 is in b278.
_BULGE_ID = r"^3(\d{3})00\d{8}$"


def subject(workspace: Workspace, model: Model, tiles: Iterable[str]) -> Subject:
    """The model, threshold, tiles and date of a report."""
    from_settings = workspace.settings.THRESHOLD
    return Subject(
        model=model.name,
        threshold=from_settings or model.card["threshold"],
        threshold_from="settings" if from_settings else "model",
        tiles=sorted(tiles),
        date=now().date().isoformat(),
    )


def training_tiles(model: Model) -> list[str]:
    """The tiles that a classifier's card names."""
    training_data = model.card.get("training_data")
    return training_data["tiles"] if training_data else []


def bundled_training_tile(tile: pd.Series, name: pd.Series) -> pd.Series:
    """Each star's tile, by its name or as it is filed, if that tile taught the bundled trees.

    >>> tiles, names = pd.Series(["b206", "mine", "mine"]), pd.Series(["a", "32780000002917", "a"])
    >>> bundled_training_tile(tiles, names).fillna("").tolist()
    ['b206', 'b278', '']
    """
    trained_on = training_tiles(BUNDLED["classifier"])
    tile_of_name = "b" + name.astype("str").str.extract(_BULGE_ID, expand=False)
    origin = tile_of_name.where(tile_of_name.isin(trained_on), tile)
    return origin.where(origin.isin(trained_on))
