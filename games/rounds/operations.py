"""What a player can do: place a bet, and take an action. The web process only records these; workers draw and pay.

A bet's path is parse, check, fund, record, and then in a worker play, pay and announce. `accept_bets` is the web
process's transaction, and `games.rounds.runner` has the worker's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from casino.core import idempotency
from casino.core.documents import quote
from casino.core.ids import new_id
from casino.core.refusals import AlreadyChosen, NotFound, Refusal, Unauthenticated, WrongState
from casino.core.sql import Statement
from games.rounds import funding, queries, store, updates, wallet_debits
from games.rounds.bets import Bet, DebitInProgress, NothingToDebit, PlayerLocked
from games.rounds.checks import Opening, check_bet
from games.rounds.events import FinishOrdered
from games.rounds.facts import Facts, FactsQuery
from games.rounds.models import Actor
from games.rounds.play import act_for_the_player
from games.rounds.state import Round, RoundHeader, fold, open_round
from games.rounds.tasks import play_after_commit
from games.rounds.wallet_debits import WalletRequest
from games.rules.faults import calling_engine
from games.sdk import playing
from games.sdk.contract import Turn, no_requests
from games.sdk.events import Action
from games.seeds import restores
from games.seeds.operations import use_nonces_sql
from games.tables import cutoff
from ledger import operations as ledger
from ledger.models import Kind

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
                *_fund_sql(opened, facts, now),
                idempotency.record_sql({round_.summary.id: bet.keyed for bet, round_ in opened.items()}),
                use_nonces_sql([bet.player_id for bet in opened if not bet.table_spin]),
                store.save_sql(list(opened.values())),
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
        raise Unauthenticated("This session has just ended. Sign in again.")
    return facts.used_keys.made_by(bet.keyed)


def _fund_sql(opened: Mapping[Bet, Round], facts: Mapping[Bet, Facts], now: datetime) -> list[Statement[None]]:
    """Return the statements that take these new rounds' stakes from their funding sources."""
    wallets: ledger.Locked = {}
    moves: list[ledger.Move] = []
    bets_by_source = defaultdict(list)
    for bet, round_ in opened.items():
        stakes = list(funding.moves_for(round_))
        moves += [*stakes, *_minutes_of_play(facts[bet].wallets, stakes, now)]
        wallets |= facts[bet].wallets
        bets_by_source[funding.source_of(round_.summary)].append(bet)
    reservations = [statement for source, bets in bets_by_source.items() for statement in source.reserve_sql(bets)]
    return [*reservations, ledger.post_sql(wallets, moves, now=now)]


def _minutes_of_play(wallets: ledger.Locked, stakes: Sequence[ledger.Move], now: datetime) -> Iterator[ledger.Move]:
    """Count this minute of play in each of a bet's wallets that no stake counts it in, as for a free round."""
    staked_from = [move.wallet for move in stakes]
    for wallet in wallets.values():
        if wallet.id not in staked_from and wallet.is_new_minute(wallet.time_of_next(now)):
            yield ledger.Move(wallet.id, Kind.MINUTE, 0)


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
    account = facts.account
    if _earlier_round(bet, facts) or not account.has_wallet:
        raise NothingToDebit
    opening = _require_acceptable(bet, facts)
    return WalletRequest(
        id=new_id(facts.now),
        brand=account.brand,
        external_id=account.external_id,
        wallet_token=bet.wallet_token or "",
        game=bet.game,
        currency=account.currency(bet.currency),
        stake=opening.cost,
        free_rounds=bet.free_rounds,
    )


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
    if not bet.debit_call:
        same_key = [debit for debit in facts.other_debits if debit.key == bet.key]
        same_game = [each for each in facts.other_debits if (each.game, each.table_spin) == (bet.game, bet.table_spin)]
        if in_the_way := same_key or same_game:
            raise DebitInProgress(in_the_way[0])
    verdict = check_bet(bet, facts)
    if isinstance(verdict, list):
        raise verdict[0]
    return verdict


def take_action(
    *, player_id: UUID, round_id: UUID, request: Action | Mapping[str, object], step: int | None = None, now: datetime
) -> Round:
    """Record a player's action, and hand the round back to the workers. `request` is the action or its JSON document.

    `step` is how many actions the player has seen taken, which tells a repeated request from a new move. A pick and a
    request for free spins can do without it, because their engines recognise a repeat by its values.
    """
    with restores.play_transaction():
        if (summary := store.lock(round_id, player_id=player_id)) is None:
            raise NotFound(queries.NO_SUCH_ROUND)
        with calling_engine(summary.game):
            round_ = _after_action(fold(store.histories([round_id])[round_id]), request, step, now)
        if round_.unsaved:  # a repeat adds no event
            restores.commit(store.save_sql([round_]))
            play_after_commit([round_.summary])
            updates.announce([round_.summary])
    return round_


def _after_action(round_: Round, request: Action | Mapping[str, object], step: int | None, now: datetime) -> Round:
    """Return the round with the action's events appended. Raise a refusal if the action is not open."""
    engine = round_.ruleset.engine
    if engine.accept is no_requests and not isinstance(request, Action):
        raise WrongState("This game has no actions.")
    action = request if isinstance(request, Action) else playing.read_action(engine, request)
    if _is_too_late_to_choose(round_):
        round_ = act_for_the_player(round_, now)
    taken = len(round_.actions)
    if step is not None and step < taken:
        if action != (earlier := round_.actions[step]):
            raise AlreadyChosen(f"Step {step} has already been taken, with {quote(earlier.document())}.")
        return round_
    if step not in (None, taken):
        raise WrongState(f"This round is at step {taken}, not {step}.")
    events = engine.accept(round_.state, action) if step is None else playing.take(engine, round_.state, action)
    if events and not round_.summary.expires_at:
        raise WrongState("This round has not been played as far as its first action yet.")
    round_ = round_.append(events, Actor.PLAYER, now)
    if events and len(round_.actions) >= playing.MOST_ACTIONS and not round_.summary.finisher:
        return round_.append([FinishOrdered()], Actor.EXPIRY, now)
    return round_


def _is_too_late_to_choose(round_: Round) -> bool:
    """Return whether an order to finish, or the end of a table's time to choose, has taken the player's next choice."""
    summary = round_.summary
    if round_.state.turn not in (Turn.PICK, Turn.ACTION):  # asking for free spins is not a choice
        return False
    return bool(summary.finisher or (summary.table_spin and not cutoff.is_choosing(summary.server_seed_hash)))
