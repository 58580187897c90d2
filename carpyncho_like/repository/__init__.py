"""From the catalogue's rows to the science's objects, and back."""

from typing import TYPE_CHECKING

from carpyncho_like.support.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
