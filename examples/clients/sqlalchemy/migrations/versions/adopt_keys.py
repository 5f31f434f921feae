"""Move every key column to skgen.  Models stay as they are."""

from alembic import op

revision = "adopt_keys"
down_revision = "create_orders"


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS skgen")
    op.execute("SELECT skgen_adopt_schema('public')")


def downgrade() -> None:
    op.execute("SELECT skgen_release_schema('public')")
