"""Accepting bets. The web process only records a bet, and a worker draws and pays.

A bet's path is parse, check, fund, record, and then in a worker play, pay and announce. `accept_bets` is the web
process's transaction, and `games.rounds.runner` has the worker's.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from casino.core import idempotency
from casino.core.ids import new_id
from casino.core.refusals import Refusal, Unauthenticated
from casino.players.credentials import SESSION_ENDED
from games.rounds import funding, jackpots, queries, store, updates, wallet_debits
from games.rounds.bets import Bet, NothingToDebit, PlayerLocked
from games.rounds.checks import Opening, check_bet, require_no_debit_in_progress
from games.rounds.facts import Facts, FactsQuery
from games.rounds.state import Round, RoundHeader, open_round
from games.rounds.tasks import play_after_commit
from games.rounds.wallet_debits import WalletRequest
from games.seeds import restores
from games.seeds.operations import use_nonces_sql

T = TypeVar("T")


def accept_bets(bets: Sequence[Bet], now: datetime, *, skip_busy: bool = True) -> list[RoundHeader | Refusal]:
    """Check, fund and record a batch of bets in one transaction, and return each bet's round or refusal.

    A repeated bet gets the round that it opened before. With `skip_busy`, a bet whose player is locked is refused with
    `PlayerLocked`, so that it holds up no other bet.
    """
    query = FactsQuery(_one_for_each_player(bets), now, skip_busy=skip_busy)
    with restores.play_transaction(*query.statements):
        facts = query.result()
        outcomes = _decide_each(_round_for, bets, facts)
        opened = {
            bet: outcome
            for bet, outcome in zip(bets, outcomes, strict=True)
            if isinstance(outcome, Round) and outcome.unsaved
        }
        if opened:
            restores.commit(
                *funding.take_stakes_sql(opened, facts, now),
                idempotency.record_sql({round_.summary.id: bet.keyed for bet, round_ in opened.items()}),
                use_nonces_sql([bet.player_id for bet in opened if not bet.table_spin]),
                store.save_sql(list(opened.values())),
                *jackpots.enter_sql((facts[bet].account.brand, round_) for bet, round_ in opened.items()),
            )
            play_after_commit(summaries := [round_.summary for round_ in opened.values()])
            updates.announce(summaries)
    return outcomes


def _round_for(bet: Bet, facts: Facts) -> RoundHeader:
    """Return the round that a repeated bet opened before, or else a new round, unsaved. Raise the bet's refusal."""
    if earlier := _earlier_round(bet, facts):
        return queries.read(store.histories([earlier])[earlier])
    opening = _require_acceptable(bet, facts)
    opening.source.require_reserved(bet, facts, opening.event.stake)
    # The operator's wallet has already been told the debit's id as the id of the round.
    round_id = bet.debit_call.attempt if bet.debit_call else new_id(facts.now)
    return open_round(round_id, opening.event, opening.state, facts.now)


def _earlier_round(bet: Bet, facts: Facts) -> UUID | None:
    """Return the id of the round that a repeated bet opened. A session that has ended may not learn even that."""
    if not facts.is_signed_in:
        raise Unauthenticated(SESSION_ENDED)
    return facts.used_keys.made_by(bet.keyed)


def begin_debits(bets: Sequence[Bet], now: datetime) -> list[WalletRequest | Refusal]:
    """Check a batch of bets from operators' own wallets, and commit a wallet debit for each bet that passes.

    Return each bet's refusal, or the request to send to its wallet. Once the wallet has taken the stake, the caller
    gives the bet to `accept_bets`, with its `debit_call`, and every check is made again.
    """
    query = FactsQuery(_one_for_each_player(bets), now, skip_busy=True)
    with restores.play_transaction(*query.statements):
        outcomes = _decide_each(_wallet_request_for, bets, query.result())
        debits = [
            wallet_debits.new_debit(request, player_id=bet.player_id, key=bet.key, table_spin=bet.table_spin, now=now)
            for bet, request in zip(bets, outcomes, strict=True)
            if isinstance(request, WalletRequest)
        ]
        if debits:
            restores.commit(wallet_debits.begin_sql(debits))
    return outcomes


def _wallet_request_for(bet: Bet, facts: Facts) -> WalletRequest:
    if _earlier_round(bet, facts) or not facts.account.has_wallet:
        raise NothingToDebit
    return funding.wallet_request_for(bet, facts, _require_acceptable(bet, facts).cost)


def _one_for_each_player(bets: Sequence[Bet]) -> list[Bet]:
    """Return each player's first bet. A second bet must wait for a later batch, since the first changes its facts."""
    return list({bet.player_id: bet for bet in reversed(bets)}.values())


def _decide_each(
    decide: Callable[[Bet, Facts], T], bets: Sequence[Bet], facts: Mapping[Bet, Facts]
) -> list[T | Refusal]:
    """Return what `decide` returns or raises for each bet. A bet that has no facts could not be locked."""
    outcomes: list[T | Refusal] = []
    undecided = dict(facts)
    for bet in bets:
        try:
            outcomes.append(decide(bet, undecided.pop(bet)) if bet in undecided else PlayerLocked())
        except Refusal as refusal:
            outcomes.append(refusal)
    return outcomes


def _require_acceptable(bet: Bet, facts: Facts) -> Opening:
    """Return how a new bet's round would open, or raise the first reason why it cannot open now."""
    if bet.rejection:
        raise bet.rejection
    require_no_debit_in_progress(bet, facts)
    verdict = check_bet(bet, facts)
    if isinstance(verdict, list):
        raise verdict[0]
    return verdict
