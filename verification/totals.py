"""Adds audited rounds and transfers to the daily totals of each brand and currency, which the reports read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import msgspec

from casino.core.database import advisory_lock, id_array, query

FIGURES = ("rounds", "staked", "paid", "free_rounds", "free_staked", "free_paid")

Totals = Counter[tuple[str, ...]]
"""Amounts whose keys are a brand, a day and a currency, then ("games", game, figure) or ("transfers", kind)."""


class BrandDay(NamedTuple):
    """One brand's day, for which totals are signed together. The day is text, as it is in the keys of `Totals`."""

    brand: str
    day: str

    @classmethod
    def of(cls, key: tuple[str, ...]) -> "BrandDay":
        """Return the brand and day of a key of `Totals`."""
        return cls(*key[:2])

    def __str__(self) -> str:
        return f"{self.day}/{self.brand}"


PAID_BY_GAME = "payout - coalesce((SELECT sum(award) FROM jackpots_tally WHERE winner = {round}), 0)"
"""SQL for what a round's game paid. Jackpots are the brand's cost, so the games' figures leave them out."""

_OF_ROUNDS = f"""
    SELECT brand_id, (settled_at AT TIME ZONE 'UTC')::date::text, currency, game, free_rounds IS NOT NULL,
        count(*), sum(stake), sum({PAID_BY_GAME.format(round="rounds_round.id")})
    FROM rounds_round, LATERAL (SELECT brand_id FROM players_player WHERE id = player_id LIMIT 1) AS owner
    WHERE rounds_round.id = ANY(%s) AND settled_at IS NOT NULL GROUP BY 1, 2, 3, 4, 5
"""
_OF_TRANSFERS = """
    SELECT brand_id, (created_at AT TIME ZONE 'UTC')::date::text, currency, kind,
        sum(CASE WHEN into_wallet THEN amount ELSE -amount END)
    FROM ledger_transfer AS moved, LATERAL (
        SELECT (SELECT brand_id FROM players_player WHERE id = player_id), currency
        FROM players_account WHERE wallet_id = moved.wallet_id
        UNION ALL SELECT brand_id, currency FROM jackpots_jackpot WHERE wallet_id = moved.wallet_id LIMIT 1
    ) AS book
    WHERE moved.id = ANY(%s) GROUP BY 1, 2, 3, 4
"""
ADD_FIGURES = ", ".join(f"{figure} = old.{figure} + excluded.{figure}" for figure in FIGURES)
_GAMES = f"""
    INSERT INTO verification_gameday AS old SELECT * FROM json_populate_recordset(NULL::verification_gameday, %s)
    ON CONFLICT (day, brand, currency, game) DO UPDATE SET {ADD_FIGURES}
"""
_COUNTERS = f"""
    INSERT INTO verification_gamecounter AS old (brand, currency, game, {", ".join(FIGURES)})
    SELECT brand, currency, game, {", ".join(f"sum({figure})" for figure in FIGURES)}
    FROM json_populate_recordset(NULL::verification_gamecounter, %s) GROUP BY brand, currency, game
    ON CONFLICT (brand, currency, game) DO UPDATE SET {ADD_FIGURES}
"""
# OFFSET keeps the planner from joining the two in any way but one look-up for each day.
_REPORTED = """
    SELECT found.* FROM unnest(%s::text[], %s::date[]) AS wanted (brand, day), LATERAL (
        SELECT brand, day, currency, {columns} FROM verification_{table}
        WHERE day = wanted.day AND brand = wanted.brand OFFSET 0
    ) AS found
"""
_REPORTED_GAMES = _REPORTED.format(table="gameday", columns=", ".join(["game", *FIGURES]))
_REPORTED_COINS = _REPORTED.format(table="coinday", columns="kind, coins")
_COINS = """
    INSERT INTO verification_coinday AS old SELECT * FROM json_populate_recordset(NULL::verification_coinday, %s)
    ON CONFLICT (day, brand, currency, kind) DO UPDATE SET coins = old.coins + excluded.coins
"""


def of(round_ids: Collection[UUID], transfer_ids: Collection[UUID]) -> Totals:
    """Add up these settled rounds and transfers from their rows."""
    rounds, transfers = query(_OF_ROUNDS, [id_array(round_ids)]), query(_OF_TRANSFERS, [id_array(transfer_ids)])
    found = {(*book, "transfers", kind): coins for *book, kind, coins in transfers}
    for *book, game, is_free, count, staked, paid in rounds:
        for figure, amount in zip(FIGURES[3:] if is_free else FIGURES[:3], (count, staked, paid), strict=True):
            found[*book, "games", game, figure] = amount
    return _without_zeros(found)


def reported(brand_days: Collection[BrandDay]) -> Totals:
    """Return the totals of these days as the reports have them."""
    games, coins = query(_REPORTED_GAMES, as_arrays(brand_days)), query(_REPORTED_COINS, as_arrays(brand_days))
    found: dict[tuple[str, ...], Any] = {
        (brand, str(day), currency, "transfers", kind): sum_ for brand, day, currency, kind, sum_ in coins
    }
    for brand, day, currency, game, *amounts in games:
        for figure, amount in zip(FIGURES, amounts, strict=True):
            found[brand, str(day), currency, "games", game, figure] = amount
    return _without_zeros(found)


def as_arrays(brand_days: Collection[BrandDay]) -> tuple[list[str], list[str]]:
    """Return the brands and the days as two parameters for `unnest`."""
    return [each.brand for each in brand_days], [each.day for each in brand_days]


def add_to_counters(totals: Totals) -> None:
    """Add newly audited rounds to the counters that /metrics shows. The caller holds the lock on the totals."""
    upsert(_COUNTERS, _rows_of_games(totals))


def report(totals: Totals) -> None:
    """Add totals to the reports. The caller holds the lock."""
    coins = [
        {"brand": brand, "day": day, "currency": currency, "kind": kind, "coins": amount}
        for (brand, day, currency, part, kind, *_), amount in totals.items()
        if part != "games"
    ]
    upsert(_GAMES, _rows_of_games(totals))
    upsert(_COINS, coins)


def lock() -> None:
    """Keep other workers from changing the totals until the transaction ends."""
    advisory_lock("totals")


def summed(parts: Iterable[Totals]) -> Totals:
    """Add totals together. Unlike a Counter's own `+`, this keeps negative amounts."""
    found = Totals()
    for part in parts:
        found.update(part)
    return _without_zeros(found)


def nested(totals: Totals) -> dict[str, Any]:
    """Return the totals as nested dictionaries, which is how they are stored and signed."""
    tree: dict[str, Any] = {}
    for (*path, last), amount in totals.items():
        branch = tree
        for key in path:
            branch = branch.setdefault(key, {})
        branch[last] = amount
    return tree


def flat(tree: Mapping[str, Any], *path: str) -> Totals:
    """Return nested dictionaries as `Totals`, with `path` put in front of every key."""

    def leaves(branch: Any, at: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], int]]:
        if isinstance(branch, Mapping):
            yield from (leaf for key, child in branch.items() for leaf in leaves(child, (*at, key)))
        else:
            yield at, branch

    return _without_zeros(dict(leaves(tree, path)))


def upsert(sql: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Run a statement that adds these rows to the stored figures. The ORM's upsert can only replace a figure."""
    if rows:
        query(sql, [msgspec.json.encode(rows).decode()])


def _rows_of_games(totals: Totals) -> list[dict[str, object]]:
    """Return the games' totals as rows of `GameDay`."""
    games = defaultdict[tuple[str, ...], dict[str, int]](lambda: dict.fromkeys(FIGURES, 0))
    for (brand, day, currency, part, game, *figure), amount in totals.items():
        if part == "games":
            games[brand, day, currency, game][figure[0]] = amount
    names = ("brand", "day", "currency", "game")
    return [{**dict(zip(names, key, strict=True)), **figures} for key, figures in games.items()]


def _without_zeros(amounts: Mapping[tuple[str, ...], Any]) -> Totals:
    return Totals({key: int(amount) for key, amount in amounts.items() if amount})
