"""Reads the bets on one spin of a live table."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from uuid import UUID

import msgspec
from django.db.models import OuterRef, Q, QuerySet, Subquery, prefetch_related_objects

from casino.archive import catalogue
from casino.core import clock
from casino.core.documents import canonical
from casino.core.ids import first_id
from casino.players.brands import Book, books_of
from casino.players.models import Player
from games.rounds import history, store
from games.rounds.events import RoundOpened
from games.rounds.models import SOLO, OpenRound, RoundRow
from games.rounds.queries import seed_number
from games.rounds.state import BrokenHistory, opening_of
from games.sdk import playing
from games.sdk.pots import Pot
from games.sdk.ruleset import Ruleset
from games.sdk.tables import PotEntry
from games.seeds.models import Commitment
from games.tables import pots

FIRST_BETTORS = 3
READ_AT_A_TIME = 2000

_BRAND = Subquery(Player.objects.filter(id=OuterRef("player")).values("brand"))


def bets_on(server_seed_hash: str) -> QuerySet[RoundRow]:
    return RoundRow.objects.filter(seed=seed_number(server_seed_hash))


def open_bets_on(server_seed_hash: str) -> QuerySet[OpenRound]:
    return OpenRound.objects.filter(~SOLO, seed=seed_number(server_seed_hash))


def archived_bets_on(server_seed_hashes: Collection[str]) -> list[RoundRow]:
    """Return the bets on these spins that have left PostgreSQL. For recent spins, this never opens the archive."""
    if not (below := catalogue.boundary()):
        return []
    committed = Commitment.objects.filter(hash__in=server_seed_hashes).values_list("hash", "created_at")
    old = {seed_hash: lowest for seed_hash, at in committed if (lowest := first_id(at - clock.JUMP)) < below}
    return list(history.archived(Q(seed__hash__in=old, id__gte=min(old.values())))) if old else []


def pots_of_bets(server_seed_hash: str) -> dict[str, Pot]:
    """Sort the bets on a spin that is not archived into pots, by the pots' keys."""
    entries = defaultdict(list)
    for brand, currency, *entry in bets_on(server_seed_hash).values_list(_BRAND, "currency", "table_seq", "stake"):
        entries[pots.key_of(brand, currency)].append(PotEntry(*entry))
    return {key: Pot.of(each) for key, each in sorted(entries.items())}


def first_bets(server_seed_hash: str) -> list[UUID]:
    hot = list(bets_on(server_seed_hash).order_by("table_seq").values_list("table_seq", "id")[:FIRST_BETTORS])
    archived = [(bet.table_seq, bet.id) for bet in archived_bets_on([server_seed_hash])]
    return [round_id for _, round_id in sorted({*hot, *archived})[:FIRST_BETTORS]]


@dataclass(frozen=True, slots=True)
class Bettor:
    """A bet's place in the order of its table's, and the SHA-256 of its player's client seed."""

    table_seq: int
    digest: str

    @classmethod
    def of(cls, opened: RoundOpened) -> "Bettor":
        return cls(opened.table_seq or 0, hashlib.sha256(opened.client_seed.encode()).hexdigest())


def first_bettors(server_seed_hash: str) -> list[Bettor]:
    histories = history.histories(first_bets(server_seed_hash))
    return [Bettor.of(opening_of(records)) for records in histories.values() if records]


def client_seed_of(bettors: Iterable[Bettor]) -> str:
    """Return the client seed of a spin that has neither a hash chain nor a beacon, as older spins may not."""
    return ",".join(bettor.digest for bettor in bettors)


@dataclass
class Staked:
    bets: int = 0
    coins: int = 0


def stakes_by_bet(server_seed_hash: str, ruleset: Ruleset) -> dict[Book, dict[str, Staked]]:
    """Add up what is staked on each of the PAR sheet's bets, for each brand and currency that has bet on a spin.

    A family of bets has too many members to list, so each is counted with the next listed one, as in the monitor.
    """
    alike, books = _count_alike_bets(server_seed_hash), {}
    for book in books_of(frozenset(brand for brand, _, _ in alike)):
        totals = {bet.bet: Staked() for bet in ruleset.sheet.bets}
        for (brand, currency, bet), players in alike.items():
            if (brand, currency) != (book.brand, book.currency.code):
                continue
            books[book] = totals
            state = playing.start_again(ruleset, json.loads(bet))
            groups = {member.bet: family.group_of(value) for family, value, member in ruleset.members(state)}
            for name, share in ruleset.engine.split(state).items():
                staked = totals.setdefault(groups.get(name, name), Staked())
                staked.bets += players
                staked.coins += players * share.stake
    titles: dict[str, str] = {}
    for family in ruleset.price.families:
        titles |= family.group_titles(partial(ruleset.engine.bet_in_words, ruleset.rules))
    return {book: {titles.get(bet, bet): each for bet, each in totals.items()} for book, totals in books.items()}


def _count_alike_bets(server_seed_hash: str) -> Counter[tuple[str, str, bytes]]:
    """Count a spin's bets by their brand, their currency and their document, as canonical JSON."""
    bets = list(bets_on(server_seed_hash).values_list("id", _BRAND, "currency"))
    prefetch_related_objects(archived := archived_bets_on([server_seed_hash]), "player")
    bets += [(bet.id, bet.player.brand_id, bet.currency) for bet in archived]
    alike = Counter[tuple[str, str, bytes]]()
    for start in range(0, len(bets), READ_AT_A_TIME):
        page = bets[start : start + READ_AT_A_TIME]
        openings = store.first_commits([round_id for round_id, _, _ in page])
        openings |= history.histories([round_id for round_id, _, _ in page if round_id not in openings])
        for round_id, brand, currency in page:
            with suppress(LookupError, BrokenHistory, msgspec.DecodeError):  # the audit reports a damaged history
                alike[brand, currency, canonical(opening_of(openings[round_id]).bet)] += 1
    return alike
