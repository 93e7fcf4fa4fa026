from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_indexes_for_reports"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="transfer",
            index=models.Index(fields=["wallet", "created_at", "seq"], name="wallet_at_a_time"),
        ),
    ]
