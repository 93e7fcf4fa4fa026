import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

SCOPES = [
    ("players", "Enrol players and start their sessions"),
    ("funds", "Credit, debit and grant free rounds"),
    ("read", "Read players, rounds and the feed"),
    ("metrics", "Read the whole system's metrics"),
]


class Migration(migrations.Migration):
    dependencies = [("ledger", "0003_wallet_at_a_time"), ("players", "0004_username_skeletons")]

    operations = [
        # Every wallet so far has its player's id, so no value changes.
        migrations.RemoveConstraint("limitrow", "one_limit_of_a_kind"),
        migrations.RenameField("limitrow", "player", "wallet"),
        migrations.AlterField(
            "limitrow",
            "wallet",
            models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="limits", to="ledger.wallet"
            ),
        ),
        migrations.AddConstraint(
            "limitrow", models.UniqueConstraint(fields=("wallet", "kind", "period"), name="one_limit_of_a_kind")
        ),
        migrations.RemoveField("operatorkey", "ending"),
        migrations.AddField(
            "operatorkey",
            "scopes",
            django.contrib.postgres.fields.ArrayField(
                models.TextField(choices=SCOPES), default=[scope for scope, _ in SCOPES]
            ),
            preserve_default=False,
        ),
    ]
