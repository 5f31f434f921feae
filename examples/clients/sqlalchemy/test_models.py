"""The model, against a database that copy-schema made."""

import unittest

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import Base, Order, engine


class OrderTest(unittest.TestCase):
    def setUp(self) -> None:
        self.session = Session(engine)
        self.addCleanup(self.session.close)

    def test_new_orders_get_consecutive_keys(self) -> None:
        next_key = self.session.scalar(select(func.skgen_next("orders", 0))) + 1
        orders = [Order(item=item) for item in ("tea", "rye", "figs")]

        self.session.add_all(orders)
        self.session.flush()

        self.assertEqual([order.id - next_key for order in orders], [0, 1, 2])

    def test_an_order_can_name_its_partition(self) -> None:
        order = Order(id=func.skgen_next("orders", 7), item="tea")

        self.session.add(order)
        self.session.flush()

        partition = select(func.skgen_partition_of("orders", order.id))
        self.assertEqual(self.session.scalar(partition), 7)

    def test_autogenerate_finds_nothing_to_migrate(self) -> None:
        context = MigrationContext.configure(self.session.connection())

        self.assertEqual(compare_metadata(context, Base.metadata), [])
