"""Weighs each curve against several accounts of it: RR Lyrae, binary, constant and so on."""

from typing import TYPE_CHECKING

from carpyncho_like.support.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
