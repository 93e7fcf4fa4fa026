from django.db import migrations

from casino.core.table_rebuilds import copy_in_slices

# Only bets have used a player's own id as their scope.
COPY = """
    INSERT INTO core_idempotencykey (digest, resource, fingerprint, is_for_bet)
    SELECT encode(substr(sha256(uuid_send(scope) || convert_to(key, 'UTF8')), 1, 16), 'hex')::uuid,
        resource, substr(fingerprint, 1, 6), (SELECT true FROM players_player WHERE id = scope LIMIT 1) IS NOT NULL
    FROM core_idempotencykey_old WHERE {slice}
"""


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("core", "0007_hashed_keys")]

    operations = [
        copy_in_slices(old_table="core_idempotencykey_old", key="scope", copy=COPY, label="Copying idempotency keys")
    ]
