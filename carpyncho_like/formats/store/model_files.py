"""Models: folders with a card and arrays that never change, in the package or in a store."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar, cast

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store import arrays
from carpyncho_like.formats.store.cards import Card
from carpyncho_like.support.files import checksum, replacing
from carpyncho_like.support.resources import BUNDLED_MODELS

T = TypeVar("T")

CARD_FILE = "card.json"
ARRAYS_FILE = "arrays.npz"
# A run uses three models: a classifier, an RRab model and those of the features.
MODELS_KEPT_IN_MEMORY = 4


@dataclass(frozen=True)
class Model:
    """A stored model, whose files are read when they are first needed.

    >>> BUNDLED["classifier"].card["kind"]
    'classifier'
    """

    folder: Path

    @property
    def name(self) -> str:
        """The name of its folder."""
        return self.folder.name

    @cached_property
    def card(self) -> Card:
        """What the model is, and how it was trained."""
        path = self.folder / CARD_FILE
        try:
            card = json.loads(path.read_text("utf-8"))
        except (FileNotFoundError, ValueError):
            raise _damaged(path) from None
        if not (isinstance(card, dict) and "checksum" in card and "kind" in card):
            raise _damaged(path)
        return cast(Card, card)

    @property
    def identity(self) -> tuple[str, str]:
        """Its name and checksum, by which a step sees that another model is in use."""
        return self.name, self.card["checksum"]

    def load(self, kind: type[T]) -> T:
        """Its arrays as the dataclass `kind`, once they are checked against the card."""
        any_class: type = kind  # The cache's annotations cannot carry T.
        return cast(T, _load(self.folder / ARRAYS_FILE, self.card["checksum"], any_class))


@lru_cache(MODELS_KEPT_IN_MEMORY)
def _load(path: Path, expected_checksum: str, kind: type) -> object:
    if not path.is_file() or checksum(path) != expected_checksum:
        raise _damaged(path)
    return arrays.load_arrays(kind, path)


def _damaged(path: Path) -> CarpynchoError:
    state = "has changed since it was made" if path.exists() else "is missing"
    return CarpynchoError(f"{path} {state}; restore it from a backup")


def write_model(folder: Path, trained: object, card: Mapping[str, object]) -> Model:
    """Write a dataclass of arrays, and its card with their checksum."""
    with replacing(folder / ARRAYS_FILE) as draft:
        arrays.save_arrays(trained, draft)
    write_card(folder, {**card, "checksum": checksum(folder / ARRAYS_FILE)})
    return Model(folder)


def write_card(folder: Path, card: Mapping[str, object]) -> None:
    """Write a model's card, whole or not at all."""
    with replacing(folder / CARD_FILE) as draft:
        draft.write_text(json.dumps(card, indent=2) + "\n", "utf-8")


# The model of each kind that is used until the user chooses another.
BUNDLED = {
    "classifier": Model(BUNDLED_MODELS / "bundled-classifier"),
    "rrab": Model(BUNDLED_MODELS / "bundled-rrab"),
}
# Part of the definition of the features, and so not a choice.
FEATURE_MODELS = Model(BUNDLED_MODELS / "feature-aids")
