"""Where the files that come with the package are."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries these three inside the package; a checkout has them beside it.
_ROOT = PACKAGE if (PACKAGE / "migrations").is_dir() else PACKAGE.parent
MIGRATIONS = _ROOT / "migrations"
PIPELINES = _ROOT / "pipelines"
DEFAULT_SETTINGS = _ROOT / "settings.py"
BUNDLED_MODELS = PACKAGE / "bundled"
