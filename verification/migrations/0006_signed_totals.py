from django.db import migrations, models

from casino.core.history import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("verification", "0005_totals_by_book"),
    ]

    operations = [
        migrations.CreateModel(
            name="SignedTotals",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("checkpoint", models.BigIntegerField(db_index=True)),
                ("brand", models.TextField()),
                ("day", models.DateField()),
                ("salt", models.TextField()),
                ("totals", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="bundle",
            name="totalled_in",
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="bundle",
            name="totals",
            field=models.JSONField(null=True),
        ),
        migrations.AddIndex(
            model_name="bundle",
            index=models.Index(
                condition=models.Q(("totals__isnull", True)), fields=["id"], name="bundles_without_totals"
            ),
        ),
        migrations.AddIndex(
            model_name="signedtotals",
            index=models.Index(fields=["day", "brand", "checkpoint"], name="totals_of_a_day"),
        ),
        append_only("verification_signedtotals"),
    ]
