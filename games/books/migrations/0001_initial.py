from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="BookFile",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("round", models.UUIDField(primary_key=True, serialize=False)),
                ("event", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ImportedMode",
            fields=[
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("imported_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        append_only("books_importedmode"),
    ]
