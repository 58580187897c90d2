"""Reads and validates `settings.py`. The defaults and their meaning stand in that file."""

import difflib
import os
import runpy
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, SecretStr

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.resources import DEFAULT_SETTINGS

_RUNNING = threading.Lock()  # runpy swaps global state, and a Dask worker has several threads.
# These may hold a password or a token, and never leave the machine that read them.
SECRET_SETTINGS = {"DATABASE_URL", "ALERT_TO", "SMTP_URL"}
# How and where a workspace runs. These stay out of releases.
PRIVATE_SETTINGS = SECRET_SETTINGS | {"WORKERS", "ALERTS", "MAIL_FROM"}
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Relation = tuple[pydantic.FiniteFloat, pydantic.FiniteFloat, pydantic.FiniteFloat]


class Settings(pydantic.BaseModel, frozen=True, extra="forbid"):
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
    LUMINOSITY_FEH_SCALE: Literal["DG22", "J95"]
    A_KS_PER_E_JK: Positive
    A_KS_PER_E_HK: Positive
    ALERTS: tuple[Literal["new_candidates", "failed_units"], ...]
    ALERT_TO: tuple[SecretStr, ...]
    SMTP_URL: SecretStr
    MAIL_FROM: str
    THRESHOLD: Annotated[float, Field(gt=0, le=1)] | None

    @pydantic.model_validator(mode="after")
    def _periods_in_order(self) -> Self:
        if self.MIN_PERIOD_DAYS >= self.MAX_PERIOD_DAYS:
            raise ValueError("MIN_PERIOD_DAYS must be below MAX_PERIOD_DAYS")
        return self


def load_settings(path: Path | None = None, **overrides: Any) -> Settings:
    """The defaults, under the file's values, under the environment's, under `overrides`."""
    values = _values(DEFAULT_SETTINGS) | (_values(path) if path else {})
    if url := os.environ.get("CARPYNCHO_DATABASE_URL"):
        values["DATABASE_URL"] = url
    try:
        return Settings(**values | overrides)
    except pydantic.ValidationError as invalid:
        problem = invalid.errors()[0]
        name = "".join(map(str, problem["loc"][:1]))
        cause = problem["msg"]
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(name.upper(), Settings.model_fields, 1)
            cause = "no such setting" + (f"; did you mean {close[0]}?" if close else "")
        raise CarpynchoError(": ".join(filter(None, [str(path or ""), name, cause]))) from None


def run_user_file(path: Path) -> dict[str, Any]:
    """The names that a Python file of the workspace defines."""
    try:
        with _RUNNING:
            return runpy.run_path(str(path))
    except SyntaxError as error:  # Without the line's text, which may hold a password.
        raise CarpynchoError(f"{path}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = "".join([f", line {f.lineno}" for f in frames if f.filename == str(path)][-1:])
        raise CarpynchoError(f"{path}{lines}: {type(error).__name__}: {error}") from None


def _values(path: Path) -> dict[str, Any]:
    return {
        name: value
        for name, value in run_user_file(path).items()
        if not (name.startswith("_") or callable(value) or isinstance(value, ModuleType))
    }
