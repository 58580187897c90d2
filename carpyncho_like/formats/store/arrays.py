"""Stores dataclasses of arrays as `.npz`, which runs no code when it is loaded.

A field's key in the file is its name, or the `stored_as` of its metadata, which lets a field be
renamed while stored files still load. The keys of a nested dataclass are `outer.inner`.

>>> @dataclasses.dataclass
... class Star:
...     name: str
...     mag: np.ndarray = dataclasses.field(metadata={"stored_as": "ks"})
>>> save_arrays(Star("RR Lyr", np.array([6.5])), Path("star.npz"))
>>> load_arrays(Star, Path("star.npz"))
Star(name='RR Lyr', mag=array([6.5]))
"""

import dataclasses
import functools
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np

from carpyncho_like.errors import CarpynchoError

T = TypeVar("T")


def save_arrays(value: object, path: Path) -> None:
    """Write a dataclass of arrays, numbers, strings, lists of those, and further dataclasses."""
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **_flatten(value, prefix=""))


def load_arrays(kind: type[T], path: Path) -> T:
    """Read what `save_arrays` wrote, as the dataclass `kind`."""
    with np.load(path, allow_pickle=False) as arrays:
        try:
            return _rebuild(kind, arrays, prefix="")
        except KeyError:
            raise CarpynchoError(
                f"{path} is from another version; `carpyncho-like run`, with no --step, redoes it"
            ) from None


def _keys(dataclass: object, prefix: str) -> dict[str, str]:
    """The key in the file of each field of a dataclass."""
    if not dataclasses.is_dataclass(dataclass):
        raise TypeError(f"{dataclass!r} is not a dataclass")
    return {
        field.name: prefix + field.metadata.get("stored_as", field.name)
        for field in dataclasses.fields(dataclass)
    }


def _flatten(value: object, prefix: str) -> dict[str, np.ndarray]:
    arrays = {}
    for name, key in _keys(value, prefix).items():
        part = getattr(value, name)
        if dataclasses.is_dataclass(part):
            arrays.update(_flatten(part, prefix=f"{key}."))
        else:
            arrays[key] = np.asarray(part)
    return arrays


_field_types: Callable[[type], dict[str, typing.Any]] = functools.cache(typing.get_type_hints)


def _rebuild(kind: type[T], arrays: Mapping[str, np.ndarray], prefix: str) -> T:
    types = _field_types(kind)
    parts: dict[str, object] = {}
    for name, key in _keys(kind, prefix).items():
        if dataclasses.is_dataclass(types[name]):
            parts[name] = _rebuild(types[name], arrays, prefix=f"{key}.")
        elif types[name] is np.ndarray:
            parts[name] = arrays[key]
        else:
            parts[name] = arrays[key].tolist()
    return kind(**parts)
