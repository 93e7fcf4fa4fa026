from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0009_external_id_search"),
        ("rounds", "0011_drop_old_tables"),
    ]

    operations = [
        migrations.AddField(
            model_name="walletdebit",
            name="adds_to",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="walletdebit",
            name="status",
            field=models.TextField(
                choices=[
                    ("standing", "Waiting for the wallet to take the stake"),
                    ("refused", "Not played, and nothing taken"),
                    ("opened", "Played, and its win not yet taken"),
                    ("paid", "Played, and its win taken"),
                    ("added", "Played, as a further stake in its round"),
                    ("dead", "Not played, and its rollback not yet taken"),
                    ("rolled_back", "Not played, and rolled back"),
                    ("closed", "Closed by staff"),
                    ("unconfirmed", "Unconfirmed: the wallet may have settled it differently before a restore"),
                ]
            ),
        ),
        migrations.AddIndex(
            model_name="walletdebit",
            index=models.Index(
                condition=models.Q(("adds_to__isnull", False)), fields=["adds_to"], name="further_debits_of_round"
            ),
        ),
    ]
