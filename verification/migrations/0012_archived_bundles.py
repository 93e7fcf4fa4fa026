from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("verification", "0011_calendars"),
    ]

    operations = [
        migrations.AddField(
            model_name="auditrun",
            name="archived_rounds",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="bundle",
            name="part",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="bundle",
            index=models.Index(condition=models.Q(("part__isnull", True)), fields=["id"], name="bundles_not_archived"),
        ),
    ]
