import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules", "0002_workshop"),
    ]

    operations = [
        migrations.CreateModel(
            name="Calculation",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("request", models.TextField()),
                ("asked_at", models.DateTimeField()),
                ("leased_until", models.DateTimeField(null=True)),
                ("progress", models.FloatField(default=0)),
                ("answer", models.TextField(null=True)),
                ("code_hash", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="draft",
            name="has_bad_price",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="draft",
            name="tuning",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rules.calculation"
            ),
        ),
    ]
