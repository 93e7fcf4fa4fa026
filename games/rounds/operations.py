"""What a player can do in a round. The web process only records intent; workers draw and pay."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction

from casino.core import idempotency
from casino.core.ids import new_id
from casino.core.refusals import NotFound, Refusal
from casino.core.sql import send
from games.engines.contract import Request, Turn
from games.rounds import store
from games.rounds.advancing import choose_for_latecomer
from games.rounds.bets import Bet, Checks
from games.rounds.models import Actor
from games.rounds.state import Round, fold, open_round
from games.rounds.waking import wake_workers
from games.seeds.operations import using_nonces
from games.tables import gates
from ledger import operations as ledger
from ledger.models import Kind


def place_bets(bets: Sequence[Bet], now: datetime, *, skip_busy: bool = True) -> list[Round | Refusal | None]:
    """Take the stakes, and a nonce or a seat for each, and leave the rounds to the workers.

    A repeat is given the first one's round. None is for a bet that has to wait for its wallet, which someone else
    holds, or an earlier bet among these.
    """
    firsts = {bet.player_id: bet for bet in reversed(bets)}
    with transaction.atomic():
        checks = Checks(firsts.values(), now, skip_busy=skip_busy)
        answers = {player: _answer(bet, checks, now) for player, bet in firsts.items() if player in checks.wallets}
        if new := [each for each in answers.values() if isinstance(each, Round) and each.unsaved]:
            rows = [round_.summary for round_ in new]
            stakes = [ledger.Move(row.player_id, Kind.STAKE, -row.stake, row.id) for row in rows]
            if solo := [row.player_id for row in rows if not row.table_spin]:
                transaction.on_commit(wake_workers, robust=True)
            send(
                idempotency.recording({row.id: firsts[row.player_id].keyed for row in rows}),
                using_nonces(solo),
                ledger.posting(checks.wallets, stakes, now=now),
                store.saving(new),
                commit=True,
            )
    return [answers.get(bet.player_id) if bet is firsts[bet.player_id] else None for bet in bets]


def _answer(bet: Bet, checks: Checks, now: datetime) -> Round | Refusal:
    try:
        if earlier := checks.uses.made_by(bet.keyed):
            return fold(store.histories([earlier])[earlier])
        return open_round(new_id(now), checks.admit(bet), now)
    except Refusal as refusal:
        return refusal


def place_bet(bet: Bet, now: datetime) -> Round:
    """One alone, waiting for its wallet if need be."""
    [answer] = place_bets([bet], now, skip_busy=False)
    if isinstance(answer, Round):
        return answer
    raise answer or NotFound("There is no player with that id.")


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
