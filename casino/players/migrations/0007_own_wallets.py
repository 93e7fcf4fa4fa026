from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0006_brands"),
    ]

    operations = [
        migrations.AddField(
            model_name="account",
            name="reported_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="account",
            name="reported_balance",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="brand",
            name="has_wallet",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="brand",
            name="wallet_down_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="wallet_token",
            field=models.TextField(null=True),
        ),
    ]
