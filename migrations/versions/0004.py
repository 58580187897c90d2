"""The pawprints under `store/` have their compact form.

No table changes. `engine/upgrading.py` holds a database at 0003 until its files are converted, so
that neither 0.1.0 nor this version opens a store that is half done. A migration after this one
may therefore run twice, if that conversion is interrupted, and must allow for it.
"""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
