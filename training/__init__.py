"""Rebuilds the bundled models from the reference data."""

import os
from pathlib import Path

DATA = Path(os.environ.get("CARPYNCHO_REFERENCE_DATA", "../shared/data")).resolve()
