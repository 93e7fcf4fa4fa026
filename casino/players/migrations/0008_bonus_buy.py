from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0007_own_wallets"),
    ]

    operations = [
        migrations.AddField(
            model_name="brand",
            name="bonus_buy",
            field=models.BooleanField(db_default=True),
        ),
    ]
