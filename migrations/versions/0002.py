"""Users' edits of sources. The views are rebuilt around every migration."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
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
