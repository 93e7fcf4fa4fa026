"""Adding audited rounds and transfers to the totals by day."""

from collections.abc import Sequence

from casino.core.sql import Statement, nothing, recordset, send
from games.rounds.state import Summary
from ledger.models import Kind
from verification.wallets import Entry

_GAMES = """
    INSERT INTO verification_gameday AS old (day, game, rounds, staked, paid)
    SELECT day, game, count(*), sum(staked), sum(paid) FROM json_populate_recordset(NULL::verification_gameday, $1)
    GROUP BY day, game
    ON CONFLICT (day, game) DO UPDATE SET
        rounds = old.rounds + excluded.rounds, staked = old.staked + excluded.staked, paid = old.paid + excluded.paid
"""
_COINS = """
    INSERT INTO verification_coinday AS old (day, kind, coins)
    SELECT day, kind, sum(coins) FROM json_populate_recordset(NULL::verification_coinday, $1) GROUP BY day, kind
    ON CONFLICT (day, kind) DO UPDATE SET coins = old.coins + excluded.coins
"""
_PLAYERS = """
    WITH first_today AS (
        INSERT INTO verification_visit SELECT * FROM json_populate_recordset(NULL::verification_visit, $1)
        ON CONFLICT DO NOTHING RETURNING day
    )
    INSERT INTO verification_playerday AS old (day, players) SELECT day, count(*) FROM first_today GROUP BY day
    ON CONFLICT (day) DO UPDATE SET players = old.players + excluded.players
"""


def add(rounds: Sequence[Summary], entries: Sequence[Entry]) -> None:
    games = [
        {"day": row.settled_at.date(), "game": row.game, "staked": row.stake, "paid": row.payout}
        for row in rounds
        if row.settled_at
    ]
    coins = [{"day": entry.created_at.date(), "kind": entry.kind, "coins": entry.change} for entry in entries]
    visits = [{"day": each.created_at.date(), "player": each.wallet_id} for each in entries if each.kind == Kind.STAKE]
    sums = ((_GAMES, games), (_COINS, coins), (_PLAYERS, visits))
    send(*(Statement(sql, recordset(rows), then=nothing) for sql, rows in sums))
