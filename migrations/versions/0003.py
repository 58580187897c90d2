"""The evidence for each type of variable star, its own fit, and fuller verdicts."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

PERIODIC = ("rrab", "rrc", "contact", "ellipsoidal", "detached", "cepheid", "dsct", "slow")
QUANTITIES = ("evidence", "period", "amplitude", "scatter", "rival", "margin")
APERIODIC = ("blended", "irregular", "event")


Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_evidence()
    _add_fit_types()
    _add_distance_notes()
    _widen_verdicts()
    op.create_index("ix_footprint_dec", "footprint", ["dec"])
    op.create_index("ix_footprint_radius", "footprint", ["radius"])


def _widen_verdicts() -> None:
    with op.batch_alter_table("verdict") as verdict:
        verdict.alter_column("verdict", existing_type=sa.Text(), nullable=True)
        verdict.add_column(sa.Column("var_type", sa.Text()))
        verdict.add_column(sa.Column("period", sa.Double()))
        verdict.add_column(sa.Column("request_id", sa.Text()))
    op.execute("UPDATE verdict SET var_type = 'RRLyr-' || replace(subtype, 'RRd', 'RRc')")


def _add_fit_types() -> None:
    for name in ("fit_type", "type_origin", "oosterhoff"):
        op.add_column("fit", sa.Column(name, sa.Text()))
    for name in ("reviewer_period", "rival_period", "rival_margin"):
        op.add_column("fit", sa.Column(name, sa.Double()))
    for name in ("period_is_doubtful", "is_blended"):
        op.add_column("fit", sa.Column(name, sa.Boolean()))
    op.add_column("fit", sa.Column("n_visits", sa.Integer()))
    # Every fit of 0.1.0 is of the RRab model.
    op.execute(
        """UPDATE fit SET fit_type = 'RRLyr-RRab', type_origin = CASE
            WHEN NOT is_rrab THEN NULL
            WHEN source_id IN (SELECT source_id FROM known_variable) THEN 'catalogue'
            ELSE 'classifier' END"""
    )


def _add_distance_notes() -> None:
    op.add_column("distance", sa.Column("distance_systematic_kpc", sa.Double()))
    op.create_table(
        "distance_note",
        sa.Column("source_id", Id, autoincrement=False, nullable=False),
        sa.Column("distance_reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("source_id", name="pk_distance_note"),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_distance_note_source_id", ondelete="CASCADE"
        ),
    )


def _add_evidence() -> None:
    names = ["scatter_constant"]
    names += [f"{quantity}_{account}" for account in PERIODIC for quantity in QUANTITIES]
    names += [f"evidence_{account}" for account in APERIODIC]
    names.append("period_of_bands")
    for name in names:
        op.add_column("feature", sa.Column(name, sa.Double()))
