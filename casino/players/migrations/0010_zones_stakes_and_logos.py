import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0009_external_id_search"),
    ]

    operations = [
        migrations.CreateModel(
            name="Logo",
            fields=[
                (
                    "brand",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="logo",
                        serialize=False,
                        to="players.brand",
                    ),
                ),
                ("content_type", models.TextField()),
                ("content", models.BinaryField()),
                ("digest", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="brand",
            name="categories",
            field=models.JSONField(db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="brand",
            name="stakes",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="brand",
            name="time_zone",
            field=models.TextField(db_default="UTC", default="UTC"),
        ),
        migrations.AlterField(
            model_name="operatorkey",
            name="scopes",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(
                    choices=[
                        ("players", "Enrol players, start their sessions, and protect them"),
                        ("funds", "Credit, debit and grant free rounds"),
                        ("read", "Read players, rounds, reports and the feed"),
                        ("metrics", "Read the whole system's metrics"),
                    ]
                ),
                size=None,
            ),
        ),
    ]
