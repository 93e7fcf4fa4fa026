from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="stafflogentry",
            name="action",
            field=models.TextField(db_index=True),
        ),
        migrations.AlterField(
            model_name="stafflogentry",
            name="staff",
            field=models.TextField(db_index=True, verbose_name="who"),
        ),
    ]
