"""What audited rounds and transfers add to the totals by day, for each brand and currency. Reports read those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q

from casino.core.sql import Statement, advisory_lock_sql, array, nothing, recordset, send
from ledger.models import Kind
from verification.models import CoinDay, GameDay
from verification.wallets import Entry

FIGURES = ("rounds", "staked", "paid", "free_rounds", "free_staked", "free_paid")

Totals = Counter[tuple[str, ...]]
"""By brand, day and currency; and then by "games", a game and a figure, or by "transfers" and a kind."""

_OF_ROUNDS = """
    SELECT brand_id, (settled_at AT TIME ZONE 'UTC')::date::text, currency, game, free_rounds IS NOT NULL,
        count(*), sum(stake), sum(payout)
    FROM rounds_round, LATERAL (SELECT brand_id FROM players_player WHERE id = player_id LIMIT 1) AS owner
    WHERE rounds_round.id = ANY($1) AND settled_at IS NOT NULL GROUP BY 1, 2, 3, 4, 5
"""
_OF_TRANSFERS = """
    SELECT brand_id, (created_at AT TIME ZONE 'UTC')::date::text, currency, kind,
        sum(CASE WHEN into_wallet THEN amount ELSE -amount END)
    FROM ledger_transfer AS moved,
        LATERAL (SELECT player_id, currency FROM players_account WHERE wallet_id = moved.wallet_id LIMIT 1) AS account,
        LATERAL (SELECT brand_id FROM players_player WHERE id = player_id LIMIT 1) AS owner
    WHERE moved.id = ANY($1) GROUP BY 1, 2, 3, 4
"""
_GAMES = f"""
    INSERT INTO verification_gameday AS old SELECT * FROM json_populate_recordset(NULL::verification_gameday, $1)
    ON CONFLICT (day, brand, currency, game) DO UPDATE
    SET {", ".join(f"{figure} = old.{figure} + excluded.{figure}" for figure in FIGURES)}
"""
_COINS = """
    INSERT INTO verification_coinday AS old SELECT * FROM json_populate_recordset(NULL::verification_coinday, $1)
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


def of(round_ids: Collection[UUID], transfer_ids: Collection[UUID]) -> Totals:
    send(
        rounds := Statement(_OF_ROUNDS, array(round_ids), then=list),
        transfers := Statement(_OF_TRANSFERS, array(transfer_ids), then=list),
    )
    found = {(*book, "transfers", kind): coins for *book, kind, coins in transfers.result}
    for *book, game, is_free, count, staked, paid in rounds.result:
        for figure, amount in zip(FIGURES[3:] if is_free else FIGURES[:3], (count, staked, paid), strict=True):
            found[*book, "games", game, figure] = amount
    return _without_zeros(found)


def reported(days: Q) -> Totals:
    """As the reports have them."""
    found: dict[tuple[str, ...], Any] = {}
    for row in GameDay.objects.filter(days):
        found |= {
            (row.brand, str(row.day), row.currency, "games", row.game, each): getattr(row, each) for each in FIGURES
        }
    for coins in CoinDay.objects.filter(days):
        found[coins.brand, str(coins.day), coins.currency, "transfers", coins.kind] = coins.coins
    return _without_zeros(found)


def report(totals: Totals, entries: Sequence[Entry] = ()) -> None:
    """Add them to the reports, and the players who made these transfers to their days'. Hold the lock on the totals."""
    games = defaultdict[tuple[str, ...], dict[str, int]](lambda: dict.fromkeys(FIGURES, 0))
    coins = []
    for (brand, day, currency, part, name, *figure), amount in totals.items():
        if part == "games":
            games[brand, day, currency, name][figure[0]] = amount
        else:
            coins.append({"brand": brand, "day": day, "currency": currency, "kind": name, "coins": amount})
    of_games = [
        dict(zip(("brand", "day", "currency", "game"), key, strict=True), **each) for key, each in games.items()
    ]
    bets = (each for each in entries if each.kind in (Kind.STAKE, Kind.MINUTE))
    visits = [{"day": each.created_at.date(), "player": each.wallet_id} for each in bets]
    sums: tuple[tuple[str, list[Any]], ...] = ((_GAMES, of_games), (_COINS, coins), (_PLAYERS, visits))
    send(*(Statement(sql, recordset(rows), then=nothing) for sql, rows in sums))


def lock() -> None:
    """Until the transaction ends."""
    advisory_lock_sql("totals").run()


def summed(parts: Iterable[Totals]) -> Totals:
    """A counter's own `+` would drop what is negative."""
    found = Totals()
    for part in parts:
        found.update(part)
    return _without_zeros(found)


def nested(totals: Totals) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*path, last), amount in totals.items():
        branch = tree
        for key in path:
            branch = branch.setdefault(key, {})
        branch[last] = amount
    return tree


def flat(tree: Mapping[str, Any], *path: str) -> Totals:
    def leaves(branch: Any, at: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], int]]:
        if isinstance(branch, Mapping):
            yield from (leaf for key, child in branch.items() for leaf in leaves(child, (*at, key)))
        else:
            yield at, branch

    return _without_zeros(dict(leaves(tree, path)))


def _without_zeros(amounts: Mapping[tuple[str, ...], Any]) -> Totals:
    return Totals({key: int(amount) for key, amount in amounts.items() if amount})
