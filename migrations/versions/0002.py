"""Users' edits of sources, the originals of copied files, and stars' types and true periods.

The views are rebuilt around every migration.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_edits()
    _link_copies()
    _add_types()


def _add_types() -> None:
    op.add_column("candidate", sa.Column("var_type", sa.Text()))
    for name in ("var_type_probability", "period", "rival_period", "rival_margin"):
        op.add_column("candidate", sa.Column(name, sa.Double()))
    op.add_column("candidate", sa.Column("period_is_doubtful", sa.Boolean()))
    has_type = sa.text("var_type IS NOT NULL")
    op.create_index(
        "ix_candidate_var_type",
        "candidate",
        ["var_type"],
        sqlite_where=has_type,
        postgresql_where=has_type,
    )
    # A candidate has a type, also before the next run scores it again.
    op.execute(
        "UPDATE candidate SET var_type = 'RRLyr-' || subtype, var_type_probability = probability "
        "WHERE is_candidate"
    )


def _link_copies() -> None:
    """0.1.0 named a copy's original only in its reason."""
    op.add_column("skipped_file", sa.Column("copy_of", sa.Text()))
    prefix = "a copy of "
    op.execute(
        f"UPDATE skipped_file SET copy_of = substr(reason, {len(prefix) + 1}) "
        f"WHERE reason LIKE '{prefix}%'"
    )


def _add_edits() -> None:
    op.create_table(
        "source_edit",
        sa.Column("source_id", Id, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("loaded_value", sa.Double()),
        sa.PrimaryKeyConstraint("source_id", "name", name="pk_source_edit"),
        sa.ForeignKeyConstraint(
            ["source_id"], ["source.id"], name="fk_source_edit_source_id", ondelete="CASCADE"
        ),
    )
