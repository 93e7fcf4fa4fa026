from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0002_protection_and_controls"),
    ]

    operations = [
        migrations.AddField(
            model_name="operatorkey",
            name="created_by",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="operatorkey",
            name="ending",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="operatorkey",
            name="moves_coins",
            field=models.BooleanField(db_default=True),
        ),
    ]
