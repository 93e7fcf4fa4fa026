"""What a player can do. The web process only records intent; workers draw and pay."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction

from casino.core import idempotency
from casino.core.ids import new_id
from casino.core.refusals import Invalid, NotFound, RoundOpen
from casino.core.sql import send
from casino.players import limits
from casino.players.queries import checking_active
from games.engines.contract import Request, Turn
from games.rounds import store
from games.rounds.advancing import choose_for_latecomer
from games.rounds.models import Actor
from games.rounds.queries import open_rounds
from games.rounds.sources import AtTable, Solo
from games.rounds.state import Round, fold, open_round
from games.rounds.waking import wake_workers
from games.seeds.models import SeedPair
from games.seeds.operations import replace_pair
from games.seeds.queries import current_pair, revealed_pairs
from games.tables import gates
from ledger import operations as ledger
from ledger.models import Kind


def place_bet(
    *,
    player_id: UUID,
    game: str,
    bet: dict[str, Any],
    rules_version: int | None = None,
    table_spin: int | None = None,
    key: str,
    now: datetime,
) -> Round:
    """Take the stake, and a nonce or a seat, and leave the round to the workers. A repeat returns the first one's."""
    round_id, request = new_id(now), ["bet", game, bet, rules_version, table_spin]
    source = AtTable(player_id, game, table_spin) if table_spin else Solo(player_id, game)
    with transaction.atomic():
        send(
            *source.locks,
            wallets := ledger.locking([player_id]),
            claim := idempotency.claiming(scope=player_id, key=key, request=request, resource=round_id),
            standing := checking_active(player_id, now),
            in_force := limits.reading(player_id, now),
            unfinished := store.finding_open_round(player_id, game, table_spin),
            *source.reads,
        )
        if earlier := claim.result():
            repeated = fold(store.histories([earlier])[earlier])
            transaction.set_rollback(True)
            return repeated

        standing.result()
        opened = source.opening(bet, rules_version)
        if still_open := unfinished.result():
            raise RoundOpen(source.one_at_a_time, round=still_open)
        limits.require_room(in_force.result(), wallets.result()[player_id], opened.stake, now)
        debit = ledger.posting(wallets.result(), [ledger.Move(player_id, Kind.STAKE, -opened.stake, round_id)], now=now)
        round_ = open_round(round_id, opened, now)
        if not table_spin:
            transaction.on_commit(wake_workers, robust=True)
        send(debit, store.saving([round_]), commit=True)
    return round_


def ask(*, player_id: UUID, round_id: UUID, request: Request, now: datetime) -> Round:
    """Record a pick, or a request for free spins, and hand the round back to the workers."""
    with transaction.atomic():
        if store.lock(round_id, player_id=player_id) is None:
            raise NotFound("You have no round with that id.")
        round_ = fold(store.histories([round_id])[round_id])
        summary = round_.summary
        if round_.state.turn is Turn.PICK:
            if summary.finisher:  # the order to finish has made the choice
                round_ = round_.step_for_the_player(summary.finisher, now)
            elif summary.table_spin and not gates.is_choosing(summary.server_seed_hash):
                round_ = choose_for_latecomer(round_, now)
        round_ = round_.append(round_.ruleset.engine.accept(round_.state, request), Actor.PLAYER, now)
        if round_.unsaved:  # a repeat adds nothing
            transaction.on_commit(wake_workers, robust=True)
            send(store.saving([round_]), commit=True)
    return round_


def rotate_seeds(
    *, player_id: UUID, client_seed: str | None = None, server_seed_hash: str | None = None, now: datetime
) -> SeedPair:
    """Reveal the player's server seed and start the next pair. Returns the pair that was revealed."""
    with transaction.atomic():
        ledger.lock([player_id])
        current = current_pair(player_id)
        retiring = server_seed_hash or current.pair_id
        if retiring == current.pair_id:
            if (
                still_open := open_rounds(player_id)
                .filter(server_seed_hash=retiring)
                .values_list("id", flat=True)
                .first()
            ):
                raise RoundOpen("A round on this seed pair is not finished yet.", round=still_open)
            replace_pair(current=current, client_seed=client_seed or current.pair.client_seed, now=now)
        if revealed := revealed_pairs(player_id).filter(commitment_id=retiring).first():
            return revealed
        raise Invalid({"server_seed_hash": ["This is neither your current server seed nor an earlier one."]})
