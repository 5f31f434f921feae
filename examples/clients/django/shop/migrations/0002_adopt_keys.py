"""Move every key column to skgen.  Models stay as they are."""

from django.contrib.postgres.operations import CreateExtension
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]

    operations = [
        CreateExtension("skgen"),
        migrations.RunSQL(
            "SELECT skgen_adopt_schema('public')",
            reverse_sql="SELECT skgen_release_schema('public')",
        ),
    ]
