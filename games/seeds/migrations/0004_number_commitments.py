from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("seeds", "0003_evidence_of_restores")]

    operations = [
        migrations.RunSQL("CREATE SEQUENCE seeds_commitment_number"),
        migrations.AddField(
            model_name="commitment",
            name="number",
            field=models.BigIntegerField(
                db_default=models.Func(models.Value("seeds_commitment_number"), function="nextval"), unique=True
            ),
        ),
    ]
