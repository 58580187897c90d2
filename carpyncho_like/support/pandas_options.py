"""Switches pandas 3's behaviour on in pandas 2.3."""

from contextlib import ExitStack

import pandas as pd


def enter_pandas_3_modes(options: ExitStack) -> None:
    """Set the options, until `options` is closed."""
    if pd.__version__.startswith("2."):
        options.enter_context(pd.option_context("future.infer_string", True))
        options.enter_context(pd.option_context("mode.copy_on_write", True))
