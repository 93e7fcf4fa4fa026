from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("verification", "0009_bundles_by_time"),
    ]

    operations = [
        migrations.AlterField(
            model_name="auditslice",
            name="leased_until",
            field=models.DateTimeField(null=True),
        ),
    ]
