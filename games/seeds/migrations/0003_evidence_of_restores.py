import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seeds", "0002_retirement"),
    ]

    operations = [
        migrations.CreateModel(
            name="CommitCounter",
            fields=[
                ("id", models.SmallIntegerField(primary_key=True, serialize=False)),
                ("count", models.BigIntegerField()),
                ("counted_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="KnownDatabase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("system_identifier", models.BigIntegerField()),
                ("database_oid", models.BigIntegerField()),
                ("table_oid", models.BigIntegerField()),
                ("timeline", models.BigIntegerField()),
                ("server_started_at", models.DateTimeField()),
                ("lineage", models.UUIDField()),
                (
                    "counts_inherited",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("first_count", models.BigIntegerField()),
                ("mark_files", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("journal_due_from", models.DateField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Retirement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField()),
                ("started_by", models.TextField()),
                ("cause", models.TextField(blank=True)),
                ("last_commit_at", models.DateTimeField()),
                ("last_player", models.UUIDField(null=True)),
                ("players", models.BigIntegerField(default=0)),
                ("finished_at", models.DateTimeField(db_index=True, null=True)),
            ],
        ),
    ]
