"""Replaces the feed's queue, the audit's queue and the debts' triggers with the commit log, in one transaction."""

from django.db import migrations

from casino.core.commit_log import log_inserts, log_updates

DROP_TRIGGERS = """
    DROP FUNCTION queue_rounds_for_feed, queue_row_for_feed, queue_debt, queue_round_for_audit,
        queue_transfer_for_audit, queue_reveal_for_audit, queue_set_aside_for_audit CASCADE
"""
# What the audit has yet to check becomes published entries: its debts are queued, and its items are numbered below.
MOVE_UNAUDITED = """
    INSERT INTO core_logentry (logged_at, is_published, kind, subjects)
    SELECT queued_at, true, kind, subjects FROM verification_unaudited ORDER BY id;
    DELETE FROM verification_unaudited
"""
# A round's row can be missing until it is rebuilt, and then its first event names the player.
NUMBER_WAITING_ITEMS = """
    WITH owned AS MATERIALIZED (
        SELECT waiting.id AS queue_id, place, type, subject, (
            SELECT brand_id FROM players_player WHERE id = CASE type
                WHEN 'round.settled' THEN coalesce((SELECT player_id FROM rounds_round WHERE id = subject), (
                    SELECT substring(data FROM '.*"player":"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"')::uuid
                    FROM rounds_roundevent WHERE round = subject AND seq = 1
                ))
                WHEN 'player.changed' THEN (SELECT player_id FROM players_playerchange WHERE id = subject)
                ELSE (SELECT player_id FROM players_account WHERE wallet_id = (
                    SELECT wallet_id FROM ledger_transfer WHERE id = subject
                ))
            END
        ) AS brand
        FROM integrations_unnumbered AS waiting, unnest(subjects) WITH ORDINALITY AS each (subject, place)
    ), ends AS MATERIALIZED (
        SELECT brand, (SELECT coalesce(max(number), 0) FROM integrations_item WHERE brand = brands.brand) AS last
        FROM (SELECT DISTINCT brand FROM owned) AS brands
    ), items AS (
        INSERT INTO integrations_item (brand, number, type, subject)
        SELECT brand, last + row_number() OVER (PARTITION BY brand ORDER BY queue_id, place), type, subject
        FROM owned JOIN ends USING (brand) RETURNING *
    )
    INSERT INTO integrations_delivery (endpoint_id, subject, type, created_at, due_at)
    SELECT brand || '/webhook', subject, type, now(), now() FROM items
    WHERE brand || '/webhook' IN (SELECT id FROM integrations_endpoint WHERE url <> '') ORDER BY number
"""


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0006_commit_log"),
        ("integrations", "0005_pauses_and_probes"),
        ("rounds", "0007_wallet_calls_by_time"),
        ("verification", "0007_bounded_statements"),
    ]

    operations = [
        migrations.RunSQL([DROP_TRIGGERS, MOVE_UNAUDITED, NUMBER_WAITING_ITEMS]),
        migrations.DeleteModel("Unnumbered"),
        log_inserts("rounds_roundevent", "round", column="round", where="type = 'RoundSettled'"),
        log_inserts("ledger_transfer", "transfer", column="id"),
        log_inserts("seeds_reveal", "reveal", column="commitment_id"),
        log_inserts("players_playerchange", "player_change", column="id"),
        log_updates("rounds_round", "set_aside", column="id", when="OLD.failures = 0 AND NEW.failures > 0"),
        log_updates("rounds_attempt", "rollback", column="id", when="OLD.status = 'standing' AND NEW.status = 'dead'"),
    ]
