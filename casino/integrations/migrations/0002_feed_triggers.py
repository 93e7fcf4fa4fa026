from django.db import migrations

from casino.core.history import append_only

TRIGGERS = """
    CREATE FUNCTION queue_rounds_for_feed() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO integrations_unnumbered (type, subjects)
        SELECT 'round.settled', array_agg(round) FROM added WHERE type = 'RoundSettled' HAVING count(*) > 0;
        RETURN NULL;
    END $$;
    CREATE FUNCTION queue_row_for_feed() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO integrations_unnumbered (type, subjects) VALUES (TG_ARGV[0], ARRAY[NEW.id]);
        RETURN NULL;
    END $$;
    CREATE TRIGGER queue_for_feed AFTER INSERT ON rounds_roundevent REFERENCING NEW TABLE AS added
        FOR EACH STATEMENT EXECUTE FUNCTION queue_rounds_for_feed();
    CREATE TRIGGER queue_for_feed AFTER INSERT ON ledger_transfer
        FOR EACH ROW WHEN (NEW.round IS NULL AND NEW.amount > 0) EXECUTE FUNCTION queue_row_for_feed('transfer.made');
    CREATE TRIGGER queue_for_feed AFTER INSERT ON players_playerchange
        FOR EACH ROW EXECUTE FUNCTION queue_row_for_feed('player.changed');
"""
HISTORY_SO_FAR = """
    INSERT INTO integrations_item (brand, number, type, subject)
    SELECT 'default', row_number() OVER (ORDER BY at, id), type, id FROM (
        SELECT settled_at AS at, id, 'round.settled' AS type FROM rounds_round WHERE settled_at IS NOT NULL
        UNION ALL SELECT created_at, id, 'transfer.made' FROM ledger_transfer WHERE round IS NULL
    ) AS history
"""
# Their rows live for a second or two, so they need vacuuming by count, however small they are.
VACUUM = "ALTER TABLE {} SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000)"


class Migration(migrations.Migration):
    dependencies = [
        ("integrations", "0001_initial"),
        ("ledger", "0004_debits_and_free_rounds"),
        ("rounds", "0005_currencies_and_free_rounds"),
    ]

    operations = [
        append_only("integrations_item"),
        migrations.RunSQL([TRIGGERS, HISTORY_SO_FAR]),
        migrations.RunSQL([VACUUM.format("integrations_unnumbered"), VACUUM.format("integrations_delivery")]),
    ]
