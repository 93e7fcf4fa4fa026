from django.db import migrations

from casino.core.history import append_only
from casino.core.table_rebuilds import add_constraints


class Migration(migrations.Migration):
    dependencies = [("core", "0008_copy_keys")]

    operations = [
        migrations.RunSQL("DROP TABLE core_idempotencykey_old"),
        add_constraints("core", "IdempotencyKey"),
        append_only("core_idempotencykey"),
    ]
