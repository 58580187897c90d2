"""A refitted Oosterhoff ridge as a small JSON file."""

from pathlib import Path

import pydantic

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.opening import naming_file
from carpyncho_like.science.rrlyrae.optical_ridge import Ridge
from carpyncho_like.support.files import replacing

_RIDGE = pydantic.TypeAdapter(Ridge)


def write_ridge(ridge: Ridge, path: Path) -> None:
    """Write a ridge, whole or not at all."""
    with replacing(path) as draft:
        draft.write_bytes(_RIDGE.dump_json(ridge, indent=1) + b"\n")


def read_ridge(path: Path) -> Ridge:
    """Read what `write_ridge` wrote."""
    with naming_file(path):
        try:
            return _RIDGE.validate_json(path.read_bytes())
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"].lower()])
            raise CarpynchoError(f"it is no saved ridge: {cause}") from None
