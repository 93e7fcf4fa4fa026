from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0006_attempts_in_doubt"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="walletcall",
            index=models.Index(fields=["at"], name="wallet_calls_by_time"),
        ),
    ]
