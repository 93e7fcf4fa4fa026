from django.db import migrations

from casino.core.history import append_only

TRIGGERS = """
    CREATE FUNCTION queue_debt() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO integrations_delivery (endpoint_id, subject, type, created_at, due_at)
        SELECT (SELECT brand_id FROM players_player WHERE id = player_id) || '/wallet', id, TG_ARGV[0], now(), now()
        FROM rounds_attempt WHERE id = NEW.id AND status IN ('opened', 'dead')
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$;
    CREATE TRIGGER queue_win AFTER UPDATE ON rounds_round FOR EACH ROW
        WHEN (NEW.external AND OLD.settled_at IS NULL AND NEW.settled_at IS NOT NULL) EXECUTE FUNCTION queue_debt('win');
    CREATE TRIGGER queue_rollback AFTER UPDATE ON rounds_attempt FOR EACH ROW
        WHEN (OLD.status = 'standing' AND NEW.status = 'dead') EXECUTE FUNCTION queue_debt('rollback');
"""


class Migration(migrations.Migration):
    dependencies = [("integrations", "0002_feed_triggers")]

    operations = [append_only("rounds_walletcall"), migrations.RunSQL([TRIGGERS])]
