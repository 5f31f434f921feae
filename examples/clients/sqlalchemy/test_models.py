"""The same tests on a bigserial column and on an adopted one."""

import unittest

from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, Table, event, insert, select
from sqlalchemy.orm import Session

from models import Base, Order, engine

BATCH = 1000
ALEMBIC = Config("alembic.ini")


class BigserialTest(unittest.TestCase):
    revision = "create_orders"
    default = "nextval"

    def setUp(self) -> None:
        command.upgrade(ALEMBIC, self.revision)
        self.addCleanup(command.downgrade, ALEMBIC, "base")
        self.session = Session(engine)
        self.addCleanup(self.session.close)

    def test_each_object_of_a_batch_gets_its_own_key(self) -> None:
        orders = [Order(item=str(n)) for n in range(BATCH)]
        statements = []
        event.listen(
            self.session.connection(),
            "before_cursor_execute",
            lambda *arguments: statements.append(arguments),
        )

        self.session.add_all(orders)
        self.session.flush()

        self.assertEqual(len(statements), 1)
        stored = self.session.execute(select(Order.id, Order.item)).all()
        self.assertEqual({order.id: order.item for order in orders}, dict(stored))
        self.assertEqual([order.id for order in orders], list(range(1, BATCH + 1)))

    def test_a_reflected_table_returns_its_key(self) -> None:
        orders = Table("orders", MetaData(), autoload_with=self.session.connection())

        result = self.session.execute(insert(orders).values(item="tea"))

        self.assertEqual(result.inserted_primary_key, (1,))
        self.assertIn(self.default, orders.c.id.server_default.arg.text)

    def test_autogenerate_finds_nothing_to_migrate(self) -> None:
        context = MigrationContext.configure(self.session.connection())

        self.assertEqual(compare_metadata(context, Base.metadata), [])


class AdoptedTest(BigserialTest):
    revision = "adopt_keys"
    default = "skgen"
