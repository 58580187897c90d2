"""The evidence for each type of variable star, and the period from several bands."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

PERIODIC = ("rrab", "rrc", "contact", "ellipsoidal", "detached", "cepheid", "dsct", "slow")
QUANTITIES = ("evidence", "period", "amplitude", "scatter", "rival", "margin")
APERIODIC = ("blended", "irregular", "event")


def upgrade() -> None:
    names = ["scatter_constant"]
    names += [f"{quantity}_{account}" for account in PERIODIC for quantity in QUANTITIES]
    names += [f"evidence_{account}" for account in APERIODIC]
    names.append("period_of_bands")
    for name in names:
        op.add_column("feature", sa.Column(name, sa.Double()))
