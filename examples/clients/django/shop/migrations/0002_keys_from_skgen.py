"""Hand the id column over to skgen.  Rows already there keep their keys."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [
                "CREATE EXTENSION IF NOT EXISTS skgen",
                "SELECT skgen_create('orders', partition_size => 10000000000,"
                " if_not_exists => true)",
                # An identity column since Django 4.1, and a serial one before.
                "ALTER TABLE shop_order ALTER id DROP IDENTITY IF EXISTS",
                "DROP SEQUENCE IF EXISTS shop_order_id_seq CASCADE",
                "SELECT skgen_attach('shop_order', 'id', 'orders',"
                " partition_from => 'tenant')",
            ]
        ),
    ]
