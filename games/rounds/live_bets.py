"""Reading the bets on one spin of a live table."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from casino.core.sql import run
from casino.players.brands import Book, books_of
from games.rounds import store
from games.rounds.events import RoundOpened
from games.rounds.models import DUE, SOLO, RoundRow
from games.rounds.state import opening_of
from games.sdk import playing
from games.sdk.ruleset import Ruleset

FIRST_BETTORS = 3
_ALIKE_BETS = """
    SELECT (SELECT brand_id FROM players_player WHERE id = player_id) AS brand, currency,
        (SELECT data::jsonb ->> 'bet' FROM rounds_roundevent WHERE round = id AND seq = 1) AS bet, count(*)
    FROM rounds_round WHERE server_seed_hash = $1 GROUP BY brand, currency, bet
"""


def bets_on(server_seed_hash: str) -> QuerySet[RoundRow]:
    return RoundRow.objects.filter(server_seed_hash=server_seed_hash)


def open_bets_on(server_seed_hash: str) -> QuerySet[RoundRow]:
    return bets_on(server_seed_hash).filter(DUE, ~SOLO)  # the condition of the index that holds only them


def first_bets(server_seed_hash: str) -> list[UUID]:
    return list(bets_on(server_seed_hash).order_by("table_seq").values_list("id", flat=True)[:FIRST_BETTORS])


@dataclass(frozen=True, slots=True)
class Bettor:
    """A bet's place in the order of its table's, and the SHA-256 of its player's client seed."""

    table_seq: int
    digest: str

    @classmethod
    def of(cls, opened: RoundOpened) -> "Bettor":
        return cls(opened.table_seq or 0, hashlib.sha256(opened.client_seed.encode()).hexdigest())


def first_bettors(server_seed_hash: str) -> list[Bettor]:
    histories = store.histories(first_bets(server_seed_hash))
    return [Bettor.of(opening_of(records)) for records in histories.values() if records]


def client_seed_of(bettors: Iterable[Bettor]) -> str:
    """For a spin without a beacon."""
    return ",".join(bettor.digest for bettor in bettors)


@dataclass
class Staked:
    bets: int = 0
    coins: int = 0


def stakes_by_bet(server_seed_hash: str, ruleset: Ruleset) -> dict[Book, dict[str, Staked]]:
    """On one spin, in each book that has bets on it, for each bet of the sheet."""
    alike, books = run(_ALIKE_BETS, server_seed_hash), {}
    for book in books_of(frozenset(row[0] for row in alike)):
        totals = {bet.bet: Staked() for bet in ruleset.sheet.bets}
        for *_, bet, players in (row for row in alike if row[:2] == (book.brand, book.currency.code)):
            books[book] = totals
            for name, share in ruleset.engine.split(playing.start(ruleset, json.loads(bet))).items():
                totals[name].bets += players
                totals[name].coins += players * share.stake
    return books
