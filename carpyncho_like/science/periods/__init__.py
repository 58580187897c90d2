"""The period search, and the trends that must go before it."""

from typing import TYPE_CHECKING

from carpyncho_like.support.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
