"""Reads and validates `settings.py`. The defaults and their meaning stand in that file."""

import difflib
import functools
import os
import runpy
import threading
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, SecretStr

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.resources import DEFAULT_SETTINGS

_RUNNING = threading.RLock()  # runpy swaps global state, and a Dask worker has several threads.
# These may hold a password or a token, and never leave the machine that read them.
SECRET_SETTINGS = {"DATABASE_URL", "ALERT_TO", "SMTP_URL"}
# How and where a workspace runs. These stay out of releases.
PRIVATE_SETTINGS = SECRET_SETTINGS | {"WORKERS", "ALERTS", "MAIL_FROM"}
# A release states these apart, since they shape no result.
CREDIT_SETTINGS = {"AUTHORS", "LICENCE", "CITATION"}
LUMINOSITY_SETTINGS = ("LUMINOSITY_KS", "LUMINOSITY_H", "LUMINOSITY_J", "LUMINOSITY_FEH_SCALE")
LAW_SETTINGS = ("A_KS_PER_E_JK", "A_KS_PER_E_HK")
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Text = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
Relation = tuple[pydantic.FiniteFloat, pydantic.FiniteFloat, pydantic.FiniteFloat]


class Settings(pydantic.BaseModel, frozen=True, extra="allow"):
    """Names beyond these fields are those that a user's own pipeline declares."""

    DATABASE_URL: SecretStr | None
    WORKERS: Annotated[int, Field(ge=1)] | None
    MIN_PERIOD_DAYS: Positive
    MAX_PERIOD_DAYS: Positive
    MIN_POINTS: Annotated[int, Field(ge=10)]
    CLIP: bool
    REMOVE_TRENDS: bool
    FEETS_FEATURES: tuple[str, ...]
    KNOWN_PRIORITY: tuple[str, ...]
    KNOWN_TYPES: dict[str, str]
    FIT_BELOW_FAP: Annotated[float, Field(ge=0, le=1)]
    LUMINOSITY_KS: Relation
    LUMINOSITY_H: Relation
    LUMINOSITY_J: Relation
    LUMINOSITY_FEH_SCALE: Literal["DG22", "J95", "C09"]
    A_KS_PER_E_JK: Positive
    A_KS_PER_E_HK: Positive
    AUTHORS: tuple[Text, ...]
    LICENCE: Text | None
    CITATION: Text | None
    ALERTS: tuple[Literal["new_candidates", "new_variables", "failed_units"], ...]
    ALERT_TO: tuple[SecretStr, ...]
    SMTP_URL: SecretStr
    MAIL_FROM: str
    THRESHOLD: Annotated[float, Field(gt=0, le=1)] | None

    @pydantic.model_validator(mode="after")
    def _periods_in_order(self) -> Self:
        if self.MIN_PERIOD_DAYS >= self.MAX_PERIOD_DAYS:
            raise ValueError("MIN_PERIOD_DAYS must be below MAX_PERIOD_DAYS")
        return self

    def with_defaults(self, declared: Mapping[str, object]) -> Self:
        """With the values of a pipeline's own settings that `settings.py` leaves alone."""
        unset = {name: value for name, value in declared.items() if not hasattr(self, name)}
        return self.model_copy(update=unset)

    def for_publication(self) -> dict[str, object]:
        """Those that shape the results. A pipeline's own may be secret, and stay out."""
        published = set(Settings.model_fields) - PRIVATE_SETTINGS - CREDIT_SETTINGS
        return self.model_dump(include=published)


def load_settings(
    path: Path | None = None,
    declared: Callable[[], Mapping[str, object]] = dict,
    /,
    **overrides: object,
) -> Settings:
    """The defaults, under the file's values, under the environment's, under `overrides`.

    `declared` gives the further settings that exist, with their defaults. It is called only if a
    name is not one of ours.

    >>> load_settings(MIN_POINTS=20).MIN_POINTS
    20
    """
    values = default_values() | (_values(path) if path else {})
    if os.environ.get("CARPYNCHO_DATABASE_URL"):
        values["DATABASE_URL"] = os.environ["CARPYNCHO_DATABASE_URL"]
    values |= overrides
    where = f"{path}: " if path else ""
    ours = Settings.model_fields
    further = [name for name in values if name not in ours]
    defaults = declared() if further else {}
    for name in further:
        values[name] = _own_value(f"{where}{name}", name, values[name], defaults)
    try:
        return Settings(**values)
    except pydantic.ValidationError as invalid:
        problem = invalid.errors()[0]
        name = f"{problem['loc'][0]}: " if problem["loc"] else ""
        raise CarpynchoError(f"{where}{name}{problem['msg']}") from None


@functools.cache
def default_values() -> dict[str, Any]:
    """The values that hold where a workspace sets none."""
    return _values(DEFAULT_SETTINGS)


def _own_value(title: str, name: str, value: object, defaults: Mapping[str, object]) -> object:
    """A pipeline's own setting, which must be of its default's type if that is a plain one."""
    if name not in defaults:
        close = difflib.get_close_matches(name.upper(), [*Settings.model_fields, *defaults], 1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise CarpynchoError(f"{title}: no such setting{hint}")
    kind = type(defaults[name])
    if kind not in (bool, int, float, str, list, tuple, dict):
        return value
    try:
        return pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as invalid:
        raise CarpynchoError(f"{title}: {invalid.errors()[0]['msg']}") from None


def run_user_file(path: Path) -> dict[str, Any]:
    """The names that a Python file of the workspace defines."""
    try:
        with _RUNNING:
            return runpy.run_path(str(path))
    except SyntaxError as error:  # Without the line's text, which may hold a password.
        raise CarpynchoError(f"{path}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise CarpynchoError(f"{place}: {type(error).__name__}: {error}") from None


def _values(path: Path) -> dict[str, Any]:
    return {
        name: value
        for name, value in run_user_file(path).items()
        if not (name.startswith("_") or callable(value) or isinstance(value, ModuleType))
    }
