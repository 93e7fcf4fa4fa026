"""Finds rounds, and reads them as a player or a member of staff is shown them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import chain
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from msgspec import Struct

from casino.core.database import id_array
from casino.core.days import span_of_days
from casino.core.ids import first_id, last_id
from casino.core.refusals import NotFound, Refusal
from casino.core.sql import Statement, send
from casino.players.wallets import balances_sql
from games.rounds import history, store
from games.rounds.events import Record
from games.rounds.models import FREE, OPEN, SOLO, Actor, OpenRound, RoundRow
from games.rounds.state import RoundHeader, fold, header_of, opening_of
from games.rules.faults import calling_engine
from games.seeds.models import Commitment, Reveal
from games.tables.models import Spin
from ledger.currencies import wallet_id_of
from ledger.models import Wallet

STALLED = timedelta(seconds=10)
NO_SUCH_ROUND = "You have no round with that id."

# Each fact has a subquery of its own, so that the plan is a few look-ups a round, however small the tables once were.
_BALANCES_AND_SEEDS = """
    SELECT id,
        (
            SELECT coalesce(reported_balance, (SELECT balance FROM ledger_wallet WHERE id = wallet_id))
            FROM players_account WHERE player_id = found.player_id AND currency = found.currency
        ),
        coalesce(
            (SELECT server_seed FROM seeds_reveal WHERE commitment_id = seed_hash),
            (SELECT server_seed FROM tables_spin WHERE commitment_id = seed_hash AND settled_at IS NOT NULL)
        )
    FROM unnest($1::uuid[]) AS wanted (round_id),
        LATERAL (
            SELECT id, player_id, currency, settled_at,
                (SELECT hash FROM seeds_commitment WHERE number = seed_id) AS seed_hash
            FROM rounds_round WHERE id = round_id LIMIT 1
        ) AS found
"""


class RoundView(Struct, frozen=True):
    """A round, with the other facts that its response shows."""

    round: RoundHeader
    balance: int
    server_seed: str | None  # once it is revealed, and the round has settled


def show(round_ids: Collection[UUID]) -> dict[UUID, RoundView]:
    """Return those of these rounds that exist, in the order given. The caller must check whose they are."""
    found = show_hot(round_ids)
    if older := history.archived_rounds(set(round_ids) - found.keys()):
        balances = balances_sql({summary.wallet_id for summary, _ in older.values()}).run()
        seeds = revealed_seeds({summary.server_seed_hash for summary, _ in older.values()})
        for round_id, (summary, records) in older.items():
            found[round_id] = RoundView(read(records), balances[summary.wallet_id], seeds.get(summary.server_seed_hash))
    return {each: found[each] for each in round_ids if each in found}


def show_hot(round_ids: Collection[UUID]) -> dict[UUID, RoundView]:
    """Do as `show` does, but leave out archived rounds, so that the caller never waits for the archive."""
    if not round_ids:
        return {}
    # The balance is read after the events, so that a settled round's payout is always in it.
    send(
        histories := store.histories_sql(round_ids),
        facts := Statement(
            _BALANCES_AND_SEEDS, id_array(round_ids), then=lambda rows: {row[0]: row[1:] for row in rows}
        ),
    )
    found = facts.result
    return {each: RoundView(read(records), *found[each]) for each, records in histories.result.items() if each in found}


def read(records: Sequence[Record]) -> RoundHeader:
    """Return the whole round that these events make, or only its header if its game is out of order."""
    round_id = records[0].round
    with suppress(Refusal), calling_engine(opening_of(records).game):
        return fold(records)
    return header_of(history.summaries([round_id])[round_id], records)


def revealed_seeds(commitments: Collection[str]) -> dict[str, str]:
    """Return the server seed of each of these commitments that has been revealed."""
    of_pairs = Reveal.objects.filter(pk__in=commitments).values_list("pk", "server_seed")
    of_spins = Spin.objects.filter(pk__in=commitments).values_list("pk", "server_seed")
    return {committed: seed for committed, seed in (*of_pairs, *of_spins) if seed}


def placed_during(first: date | None, last: date | None, zone: tzinfo = UTC) -> Q:
    """Match the rounds that were placed on these days. Ids begin with the time, so this needs no other index."""
    start, end = span_of_days(first, last, zone)
    return Q(id__gte=first_id(start), id__lte=last_id(end))


def seed_number(commitment: str | OuterRef) -> Subquery:
    """Build an expression for the number by which rounds' rows refer to the seed that has this commitment.

    Filtering by it, unlike by a join, lets PostgreSQL read the seed's rounds in the order of their nonces.
    """
    return Subquery(Commitment.objects.filter(hash=commitment).values("number"))


def rounds_of(player_id: UUID) -> QuerySet[RoundRow]:
    return RoundRow.objects.filter(player_id=player_id)


def require_own_round(player_id: UUID, round_id: UUID) -> None:
    if not ((row := history.rows([round_id]).get(round_id)) and row.player_id == player_id):
        raise NotFound(NO_SUCH_ROUND)


def open_rounds(player_id: UUID) -> QuerySet[OpenRound]:
    return OpenRound.objects.filter(player_id=player_id)


def all_open_rounds() -> QuerySet[RoundRow]:
    """Return the open rounds that concern support, which leaves out live bets that only wait for their table."""
    return RoundRow.objects.filter(OPEN, SOLO | Q(failures__gt=0))


def recently_active(player_ids: Collection[UUID], since: datetime) -> set[UUID]:
    """Return those of these players who have bet since then, or have acted in a round that is still open."""
    bettors = Wallet.objects.filter(id__in=player_ids, last_bet_at__gte=since).values_list("id", flat=True)
    owners = dict(OpenRound.objects.filter(player_id__in=player_ids).values_list("id", "player_id"))
    events = chain.from_iterable(store.histories(owners).values())
    return {*bettors, *(owners[each.round] for each in events if each.actor == Actor.PLAYER and each.at >= since)}


def balance_and_coins_in_play(player_id: UUID, currency: str) -> tuple[int, int]:
    """Return a balance and the stakes of its open rounds. One statement reads both, so no stake is counted twice."""
    paid_for = open_rounds(player_id).filter(~FREE, currency=currency)
    stakes = paid_for.values("player").annotate(total=Sum("stake")).values("total")
    wallets = Wallet.objects.annotate(in_play=Subquery(stakes), shown=Coalesce("account__reported_balance", "balance"))
    wallet = wallets.filter(id=wallet_id_of(player_id, currency)).first()
    return (wallet.shown, int(wallet.in_play or 0)) if wallet else (0, 0)
