"""The feed, the bundles and the queues that a release stored, moved into their present layout in a scratch database."""

from uuid import uuid4

from tests.support.old_databases import database_at

RELEASED = [
    ("integrations", "0005_pauses_and_probes"),
    ("rounds", "0007_wallet_calls_by_time"),
    ("verification", "0007_bounded_statements"),
]
PRESENT = [("integrations", "0009_drop_items"), ("verification", "0009_bundles_by_time")]

# Item 150 has been deleted, and item 7 has another type than its neighbours. Triggers queue the round and the change.
FILL = """
    INSERT INTO integrations_item (brand, number, type, subject)
    SELECT brand, number, CASE number WHEN 7 THEN 'transfer.made' ELSE 'round.settled' END, gen_random_uuid()
    FROM unnest(ARRAY['default', 'other']) AS brand, generate_series(1, 230) AS number WHERE number <> 150;
    INSERT INTO verification_bundle (rounds, transfers, leaves, root) VALUES ('{{{round}}}', '{{}}', 'forged', 'root');
    INSERT INTO integrations_endpoint (id, brand_id, kind, url, secret, due_at, failures, last_error, delivered)
    VALUES ('default/webhook', 'default', 'webhook', 'https://example.com', '', now(), 0, '', 0);
    INSERT INTO ledger_wallet (id, balance, seq, staked, won, minutes) VALUES ('{player}', 0, 0, 0, 0, 0);
    INSERT INTO players_player (id, wallet_id, external_id, password_hash, date_of_birth, status, created_at)
    VALUES ('{player}', '{player}', 'someone', '', '1990-01-01', 'active', now());
    INSERT INTO rounds_roundevent (round, seq, version, at, type, actor, data, hash) VALUES
        ('{round}', 1, 1, now(), 'RoundOpened', 'player', '{{"player":"{player}"}}', ''),
        ('{round}', 2, 1, now(), 'RoundSettled', 'worker', '{{"payout":0}}', '');
    INSERT INTO players_playerchange (id, player_id, at, status, limits)
    VALUES ('{change}', '{player}', now(), 'active', '[]')
"""
ITEMS_IN_RUNS = """
    SELECT brand, first_number + place - 1, type, subject
    FROM integrations_feedrun, unnest(subjects) WITH ORDINALITY AS each (subject, place)
"""


def test_items_keep_their_numbers_and_waiting_work_is_neither_lost_nor_doubled(casino, postgres):
    with database_at(RELEASED, postgres) as (database, migrate):

        def rows(sql):
            return sorted(database.execute(sql))

        database.execute(FILL.format(player=uuid4(), round=(round_id := uuid4()), change=(change_id := uuid4())))
        items = rows("SELECT brand, number, type, subject FROM integrations_item")
        unaudited = rows("SELECT queued_at, kind, subjects, true FROM verification_unaudited")
        bundles = rows("TABLE verification_bundle")
        assert [row[1:3] for row in unaudited] == [("round", [str(round_id)])]

        migrate(PRESENT)

        waiting = [("default", 231, "round.settled", round_id), ("default", 232, "player.changed", change_id)]
        assert rows(ITEMS_IN_RUNS) == sorted(items + waiting)
        starts = rows("SELECT first_number FROM integrations_feedrun WHERE brand = 'other'")
        assert starts == [(1,), (7,), (8,), (101,), (151,), (201,)]
        assert rows("SELECT type, subject FROM integrations_delivery") == sorted(item[2:] for item in waiting)
        assert rows("SELECT logged_at, kind, subjects, is_published FROM core_logentry") == unaudited
        assert rows("TABLE verification_bundle") == bundles
