"""Adding audited rounds and transfers to the totals by day, for each brand and currency."""

from collections.abc import Sequence

from casino.core.sql import Statement, nothing, recordset, send
from games.rounds.state import Summary
from ledger.models import Kind
from verification.wallets import Entry

_GAMES = """
    INSERT INTO verification_gameday AS old
        (day, brand, currency, game, rounds, staked, paid, free_rounds, free_staked, free_paid)
    SELECT day, brand_id, currency, game,
        sum(1 - free), sum((1 - free) * stake), sum((1 - free) * payout),
        sum(free), sum(free * stake), sum(free * payout)
    FROM json_to_recordset($1)
        AS settled (day date, player uuid, currency text, game text, stake int8, payout int8, free int),
        LATERAL (SELECT brand_id FROM players_player WHERE id = player LIMIT 1) AS owner
    GROUP BY day, brand_id, currency, game
    ON CONFLICT (day, brand, currency, game) DO UPDATE SET
        rounds = old.rounds + excluded.rounds, staked = old.staked + excluded.staked, paid = old.paid + excluded.paid,
        free_rounds = old.free_rounds + excluded.free_rounds, free_staked = old.free_staked + excluded.free_staked,
        free_paid = old.free_paid + excluded.free_paid
"""
_COINS = """
    INSERT INTO verification_coinday AS old (day, brand, currency, kind, coins)
    SELECT day, brand_id, currency, kind, sum(coins)
    FROM json_to_recordset($1) AS moved (day date, wallet uuid, kind text, coins int8),
        LATERAL (SELECT player_id, currency FROM players_account WHERE wallet_id = wallet LIMIT 1) AS account,
        LATERAL (SELECT brand_id FROM players_player WHERE id = player_id LIMIT 1) AS owner
    GROUP BY day, brand_id, currency, kind
    ON CONFLICT (day, brand, currency, kind) DO UPDATE SET coins = old.coins + excluded.coins
"""
# Every minute of a player's is counted in the wallet that has their id, so their other wallets can be passed over.
_PLAYERS = """
    WITH first_today AS (
        INSERT INTO verification_visit (day, player) SELECT day, player
        FROM json_populate_recordset(NULL::verification_visit, $1),
            LATERAL (SELECT FROM players_player WHERE id = player LIMIT 1) AS is_a_player
        ON CONFLICT DO NOTHING RETURNING day, player
    )
    INSERT INTO verification_playerday AS old (day, brand, players) SELECT day, brand_id, count(*)
    FROM first_today, LATERAL (SELECT brand_id FROM players_player WHERE id = player LIMIT 1) AS owner
    GROUP BY day, brand_id
    ON CONFLICT (day, brand) DO UPDATE SET players = old.players + excluded.players
"""


def add(rounds: Sequence[Summary], entries: Sequence[Entry]) -> None:
    games = [
        {"day": row.settled_at.date(), "player": row.player_id, "currency": row.currency, "game": row.game}
        | {"stake": row.stake, "payout": row.payout, "free": int(row.free_rounds is not None)}
        for row in rounds
        if row.settled_at
    ]
    coins = [
        {"day": each.created_at.date(), "wallet": each.wallet_id, "kind": each.kind, "coins": each.change}
        for each in entries
        if each.amount
    ]
    bets = (each for each in entries if each.kind in (Kind.STAKE, Kind.MINUTE))
    visits = [{"day": each.created_at.date(), "player": each.wallet_id} for each in bets]
    sums = ((_GAMES, games), (_COINS, coins), (_PLAYERS, visits))
    send(*(Statement(sql, recordset(rows), then=nothing) for sql, rows in sums))
