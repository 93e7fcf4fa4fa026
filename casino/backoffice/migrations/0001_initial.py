from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("is_accepted", models.BooleanField(default=False)),
                ("encrypted_answer", models.BinaryField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["expires_at"],
                        name="submissions_expiring",
                    )
                ],
            },
        ),
    ]
