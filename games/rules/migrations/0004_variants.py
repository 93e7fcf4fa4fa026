from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rules", "0003_calculations"),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="takes_tuning",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="game",
            name="variant_of",
            field=models.TextField(null=True),
        ),
    ]
