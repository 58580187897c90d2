"""Models: immutable folders with a card and arrays, in the package or in a workspace's store."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.files import checksum, replacing
from carpyncho_like.resources import BUNDLED_MODELS

T = TypeVar("T")


@dataclass(frozen=True)
class Model:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def card(self) -> dict[str, Any]:
        return json.loads((self.folder / "card.json").read_text("utf-8"))

    @property
    def identity(self) -> tuple[str, str]:
        return self.name, self.card["checksum"]

    def load(self, kind: type[T]) -> T:
        return _load(self.folder / "arrays.npz", self.card["checksum"], kind)  # type: ignore[arg-type]


@lru_cache(4)
def _load(path: Path, expected: str, kind: type[T]) -> T:
    from carpyncho_like.formats.arrays import load_arrays

    if checksum(path) != expected:
        raise CarpynchoError(f"{path} has changed since it was made; restore it from a backup")
    return load_arrays(kind, path)


def write_model(folder: Path, arrays: Any, card: dict[str, Any]) -> Model:
    from carpyncho_like.formats.arrays import save_arrays

    with replacing(folder / "arrays.npz") as draft:
        save_arrays(arrays, draft)
    card = card | {"checksum": checksum(folder / "arrays.npz")}
    with replacing(folder / "card.json") as draft:
        draft.write_text(json.dumps(card, indent=2) + "\n", "utf-8")
    return Model(folder)


BUNDLED = {kind: Model(BUNDLED_MODELS / f"bundled-{kind}") for kind in ("classifier", "rrab")}
# Part of the definition of the features, and so not a choice.
FEATURE_AIDS = Model(BUNDLED_MODELS / "feature-aids")
