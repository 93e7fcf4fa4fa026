import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seeds", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RetiredPair",
            fields=[
                (
                    "pair",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="retired",
                        serialize=False,
                        to="seeds.seedpair",
                    ),
                ),
                ("rounds", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="seedpair",
            name="after_retirement",
            field=models.BooleanField(default=False),
        ),
    ]
