import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    """Rename the model `Attempt` to `WalletDebit`. Its table keeps its name, so the database does not change."""

    dependencies = [
        ("integrations", "0004_encrypt_wallet_tokens"),  # which looks the model up by its former name
        ("rounds", "0007_wallet_calls_by_time"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable(name="attempt", table="rounds_attempt"),
                migrations.RenameModel(old_name="Attempt", new_name="WalletDebit"),
                migrations.AlterField(
                    model_name="walletdebit",
                    name="player",
                    field=models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="wallet_debits",
                        to="players.player",
                    ),
                ),
            ]
        )
    ]
