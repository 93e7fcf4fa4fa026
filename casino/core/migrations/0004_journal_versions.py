from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_incidents_and_latest_time"),
    ]

    operations = [
        migrations.CreateModel(
            name="JournalVersion",
            fields=[
                ("subject", models.TextField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
            ],
        ),
    ]
