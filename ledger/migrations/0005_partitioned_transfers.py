import django.db.models.deletion
from django.db import migrations, models

from casino.core.table_rebuilds import create_partitions

# The columns are in order of alignment, so that a row has no padding inside it.
NEW_TABLE = """
    ALTER TABLE ledger_transfer RENAME TO ledger_transfer_old;
    CREATE TABLE ledger_transfer (
        id uuid, wallet_id uuid, round uuid,
        seq bigint, amount bigint, balance bigint, staked bigint, won bigint, minutes bigint, created_at timestamptz,
        number smallint, into_wallet boolean, kind text, house text, reason text
    ) PARTITION BY RANGE (id);
"""


class Migration(migrations.Migration):
    # These other apps' migrations read the old table, or put triggers on it.
    dependencies = [
        ("core", "0005_partitions"),
        ("ledger", "0004_debits_and_free_rounds"),
        ("verification", "0008_commit_log"),
    ]

    operations = [
        migrations.RunSQL(
            NEW_TABLE,
            state_operations=[
                migrations.AddField("transfer", "number", models.SmallIntegerField(null=True)),
                migrations.AlterField(
                    "transfer",
                    "wallet",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="transfers",
                        to="ledger.wallet",
                    ),
                ),
                migrations.RemoveConstraint("transfer", "one_stake_one_payout"),
                migrations.AddConstraint(
                    "transfer", models.UniqueConstraint(fields=("round", "number"), name="entry_posted_once")
                ),
                migrations.AddConstraint(
                    "transfer",
                    models.CheckConstraint(
                        condition=models.Q(("round__isnull", True), ("number__isnull", False), _connector="OR"),
                        name="entry_numbered",
                    ),
                ),
            ],
        ),
        create_partitions("ledger_transfer", old_table="ledger_transfer_old", old_key="id"),
    ]
