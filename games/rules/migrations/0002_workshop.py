from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("revision", models.PositiveIntegerField(default=1)),
                ("slug", models.TextField(blank=True, verbose_name="game")),
                ("rules_hash", models.TextField(blank=True)),
                ("authors", models.JSONField(default=list)),
                ("changed_at", models.DateTimeField(verbose_name="changed")),
                (
                    "status",
                    models.TextField(
                        choices=[("open", "Open"), ("published", "Published"), ("discarded", "Discarded")],
                        default="open",
                    ),
                ),
            ],
            options={
                "verbose_name": "draft",
                "verbose_name_plural": "rules workshop",
            },
        ),
        migrations.CreateModel(
            name="Simulation",
            fields=[
                ("rules_hash", models.TextField(primary_key=True, serialize=False)),
                ("document", models.TextField()),
                ("asked_at", models.DateTimeField()),
                ("rounds", models.BigIntegerField()),
                ("done", models.BigIntegerField(default=0)),
                ("tallies", models.JSONField(default=dict)),
                ("judged", models.BooleanField(default=False)),
            ],
        ),
    ]
