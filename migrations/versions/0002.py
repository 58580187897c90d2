"""Users' edits of sources, and the originals of copied files.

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
