"""The same tests on Django's own identity column and on an adopted one."""

from django.core.management import call_command
from django.db import connection, migrations, models
from django.db.migrations.loader import MigrationLoader
from django.test import TransactionTestCase

from shop.models import Order


def migrate(target: str) -> None:
    call_command("migrate", "shop", target, verbosity=0)


def create_order() -> int:
    return int(Order.objects.create(item="figs").id)


class SequenceTest(TransactionTestCase):
    last_migration = "0001"
    has_sequence = True

    def setUp(self) -> None:
        migrate("zero")
        migrate(self.last_migration)

    def test_the_source_of_keys(self) -> None:
        sequences = connection.introspection.get_sequences(
            connection.cursor(), "shop_order"
        )

        self.assertEqual(bool(sequences), self.has_sequence)

    def test_create_returns_consecutive_keys(self) -> None:
        self.assertEqual([create_order() for _ in range(3)], [1, 2, 3])

    def test_bulk_create_returns_each_key(self) -> None:
        orders = Order.objects.bulk_create(Order(item=item) for item in "abc")

        self.assertEqual([order.id for order in orders], [1, 2, 3])

    def test_keys_go_on_above_what_loaddata_stored(self) -> None:
        call_command("loaddata", "orders", verbosity=0)

        self.assertEqual(create_order(), 501)

    def test_the_table_works_after_flush(self) -> None:
        create_order()

        call_command("flush", interactive=False, verbosity=0)
        key = create_order()

        self.assertEqual([order.id for order in Order.objects.all()], [key])

    def test_no_key_of_a_deleted_row_comes_back_across_migrations(self) -> None:
        keys = []
        for target in "0002", "0001", "0002":
            Order.objects.filter(id=create_order()).delete()
            migrate(target)
            keys.append(create_order())

        self.assertEqual(keys, [2, 4, 6])

    def test_a_later_migration_can_change_the_type_of_the_key(self) -> None:
        state = MigrationLoader(connection).project_state()
        migration = migrations.Migration("retype", "shop")
        migration.operations = [
            migrations.AlterField("order", "id", field(primary_key=True))
            for field in (models.AutoField, models.BigAutoField)
        ]
        create_order()

        with connection.schema_editor() as editor:
            migration.apply(state, editor)

        self.assertEqual(create_order(), 2)

    def test_makemigrations_finds_nothing_to_do(self) -> None:
        call_command("makemigrations", check=True, dry_run=True, verbosity=0)


class AdoptedTest(SequenceTest):
    last_migration = "0002"
    has_sequence = False
