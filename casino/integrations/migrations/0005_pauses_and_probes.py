from django.db import migrations, models

# A wallet's old key used to stop signing at its hour. Now it signs for as long as it is stored.
DROP_REPLACED_KEYS = """
    UPDATE integrations_endpoint SET old_secret = NULL, old_secret_until = NULL
    WHERE kind = 'wallet' AND old_secret_until <= now()
"""


class Migration(migrations.Migration):
    dependencies = [("integrations", "0004_encrypt_wallet_tokens")]

    operations = [
        migrations.AddField(model_name="endpoint", name="gone_since", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="endpoint", name="paused_until", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="endpoint", name="needs_probe", field=models.BooleanField(db_default=False)),
        migrations.RunSQL(DROP_REPLACED_KEYS),
    ]
