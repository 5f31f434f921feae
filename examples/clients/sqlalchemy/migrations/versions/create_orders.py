"""Create the table, with a bigserial key."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "create_orders"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "orders",
        Column("id", BigInteger, primary_key=True),
        Column("item", Text, nullable=False),
    )


def downgrade() -> None:
    op.drop_table("orders")
