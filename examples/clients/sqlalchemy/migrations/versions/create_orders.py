"""Create the orders table and the keyspace that its keys come from."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

revision = "create_orders"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS skgen")
    op.execute("SELECT skgen_create('orders', if_not_exists => true)")
    op.create_table(
        "orders",
        Column(
            "id",
            BigInteger,
            primary_key=True,
            autoincrement=False,
            server_default=text("skgen_next('orders', 0)"),
        ),
        Column("item", Text, nullable=False),
    )


def downgrade() -> None:
    op.drop_table("orders")
    op.execute("SELECT skgen_drop('orders')")
