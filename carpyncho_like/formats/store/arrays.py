"""Stores dataclasses of arrays as `.npz`, which runs no code when it is loaded."""

import dataclasses
import typing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from carpyncho_like.errors import CarpynchoError

T = TypeVar("T")


def save_arrays(value: Any, path: Path) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **_flatten(value, ""))


def load_arrays(kind: type[T], path: Path) -> T:
    with np.load(path, allow_pickle=False) as arrays:
        try:
            return _rebuild(kind, arrays, "")
        except KeyError:
            raise CarpynchoError(
                f"{path} is from another version; `carpyncho-like run`, with no --step, redoes it"
            ) from None


def _flatten(value: Any, prefix: str) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for field in dataclasses.fields(value):
        part = getattr(value, field.name)
        name = prefix + field.name
        arrays |= _flatten(part, f"{name}.") if dataclasses.is_dataclass(part) else {name: part}
    return arrays


def _rebuild(kind: Any, arrays: Any, prefix: str) -> Any:
    parts = {}
    for name, hint in typing.get_type_hints(kind).items():
        if dataclasses.is_dataclass(hint):
            parts[name] = _rebuild(hint, arrays, f"{prefix}{name}.")
        else:
            array = arrays[prefix + name]
            parts[name] = array if hint is np.ndarray else array.tolist()
    return kind(**parts)
