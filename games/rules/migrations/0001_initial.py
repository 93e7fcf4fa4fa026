import django.db.models.deletion
from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Game",
            fields=[
                ("slug", models.TextField(primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("enabled", models.BooleanField(default=True)),
                ("shows_returns", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="RulesVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(verbose_name="version")),
                ("rules_hash", models.TextField(db_index=True)),
                ("document", models.TextField()),
                ("published_at", models.DateTimeField(verbose_name="published")),
                (
                    "game",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="rules.game",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("game", "number"), name="version_number_unique")],
            },
        ),
        append_only("rules_rulesversion"),
    ]
