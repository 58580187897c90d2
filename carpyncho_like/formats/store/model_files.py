"""Models: immutable folders with a card and arrays, in the package or in a workspace's store."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.files import checksum, replacing
from carpyncho_like.support.resources import BUNDLED_MODELS

T = TypeVar("T")


@dataclass(frozen=True)
class Model:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def card(self) -> dict[str, Any]:
        path = self.folder / "card.json"
        try:
            card = json.loads(path.read_text("utf-8"))
        except (FileNotFoundError, ValueError):
            raise _damaged(path) from None
        if not (isinstance(card, dict) and "checksum" in card and "kind" in card):
            raise _damaged(path)
        return card

    @property
    def identity(self) -> tuple[str, str]:
        return self.name, self.card["checksum"]

    def load(self, kind: type[T]) -> T:
        return _load(self.folder / "arrays.npz", self.card["checksum"], kind)  # type: ignore[arg-type]


@lru_cache(4)
def _load(path: Path, expected: str, kind: type[T]) -> T:
    from carpyncho_like.formats.store.arrays import load_arrays

    if not path.is_file() or checksum(path) != expected:
        raise _damaged(path)
    return load_arrays(kind, path)


def _damaged(path: Path) -> CarpynchoError:
    state = "has changed since it was made" if path.exists() else "is missing"
    return CarpynchoError(f"{path} {state}; restore it from a backup")


def write_model(folder: Path, arrays: Any, card: dict[str, Any]) -> Model:
    from carpyncho_like.formats.store.arrays import save_arrays

    with replacing(folder / "arrays.npz") as draft:
        save_arrays(arrays, draft)
    card = card | {"checksum": checksum(folder / "arrays.npz")}
    write_card(folder, card)
    return Model(folder)


def write_card(folder: Path, card: dict[str, Any]) -> None:
    with replacing(folder / "card.json") as draft:
        draft.write_text(json.dumps(card, indent=2) + "\n", "utf-8")


BUNDLED = {kind: Model(BUNDLED_MODELS / f"bundled-{kind}") for kind in ("classifier", "rrab")}
# Part of the definition of the features, and so not a choice.
FEATURE_MODELS = Model(BUNDLED_MODELS / "feature-aids")
