"""New definitions of the views, which are rebuilt around every migration."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """No table changes."""
