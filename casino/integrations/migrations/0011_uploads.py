import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("integrations", "0010_leases"),
        ("players", "0010_zones_stakes_and_logos"),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("terms", models.JSONField(null=True)),
                ("file_name", models.TextField()),
                ("method", models.JSONField()),
                ("rows", models.IntegerField()),
                ("rows_done", models.IntegerField(default=0)),
                ("preview", models.TextField()),
                ("outcome", models.TextField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting for approval"),
                            ("running", "Under way"),
                            ("done", "Done"),
                            ("rejected", "Rejected"),
                            ("stopped", "Stopped"),
                        ],
                        default="waiting",
                    ),
                ),
                ("why_stopped", models.TextField(blank=True)),
                ("reason", models.TextField()),
                ("asked_by", models.TextField()),
                ("asked_at", models.DateTimeField(verbose_name="sent")),
                ("decided_by", models.TextField(blank=True)),
                (
                    "brand",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="uploads", to="players.brand"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rows", models.TextField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="integrations.upload"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["status", "id"], name="uploads_by_status"),
        ),
    ]
