"""Tells users what a run has found."""

from typing import TYPE_CHECKING

from carpyncho_like.support.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
