from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("integrations", "0009_drop_items"),
    ]

    operations = [
        migrations.AddField(
            model_name="endpoint",
            name="leased_until",
            field=models.DateTimeField(null=True),
        ),
    ]
