"""Classifiers: scoring, training and measuring them."""

from typing import TYPE_CHECKING

from carpyncho_like.support.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
