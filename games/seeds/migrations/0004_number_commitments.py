from django.db import migrations, models

# Settled rounds are partitioned, so no index can keep a nonce from being used twice. This counter does so instead.
NONCE_ONLY_RISES = """
    CREATE TRIGGER nonce_only_rises BEFORE UPDATE ON seeds_currentpair FOR EACH ROW
    WHEN (NEW.pair_id = OLD.pair_id AND NEW.nonce < OLD.nonce) EXECUTE FUNCTION refuse_change_to_history()
"""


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
        migrations.RunSQL(NONCE_ONLY_RISES),
    ]
