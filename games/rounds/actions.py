"""Recording a player's action, and taking the further stake that it may cost. Only a worker draws or pays.

An action and its stake are one commit. So nothing is ever drawn for a stake that has not been taken, and an action
that is refused leaves its round as it was. The round's lock makes racing requests take turns, and the later ones are
recognised as repeats by their step.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from casino.core import rates
from casino.core.documents import digest, quote
from casino.core.refusals import AlreadyChosen, NotFound, Unauthenticated, WrongState
from casino.core.sql import Statement, send
from casino.players.credentials import SESSION_ENDED, still_live_sql
from games.rounds import funding, queries, store, updates, wallet_debits
from games.rounds.bets import Bet, DebitBegun, PlayerLocked
from games.rounds.checks import check_further_stake, require_no_debit_in_progress
from games.rounds.events import FinishOrdered, FurtherStakeTaken
from games.rounds.facts import Facts, FactsQuery
from games.rounds.models import Actor
from games.rounds.play import act_for_the_player
from games.rounds.state import Round, fold
from games.rounds.tasks import play_after_commit
from games.rounds.wallet_debits import Call
from games.rules.faults import calling_engine
from games.sdk import playing
from games.sdk.contract import Turn, no_requests
from games.sdk.events import Action
from games.seeds import restores
from games.tables import cutoff


@dataclass(frozen=True, slots=True, kw_only=True)
class Payer:
    """The session that sends an action, and that would pay for it."""

    token_hash: bytes
    currency: str
    wallet_token: str | None = field(repr=False)  # None unless the brand has a wallet of its own
    debit_call: Call | None = None  # the call in which that wallet took the action's stake, once it has


def take_action(
    *,
    player_id: UUID,
    round_id: UUID,
    request: Action | Mapping[str, object],
    step: int | None = None,
    payer: Payer | None = None,
    now: datetime,
) -> Round:
    """Record a player's action, and hand the round back to the workers. `request` is the action or its JSON document.

    `step` is how many actions the player has seen taken, which tells a repeated request from a new move. A pick and a
    request for free spins can do without it, because their engines recognise a repeat by its values.

    An action with a cost can be refused as a bet can. If its stake must come from the operator's wallet, this commits
    a wallet debit and raises `DebitBegun`. The caller then calls the wallet, and comes back with the `debit_call`.
    """
    live_tokens = still_live_sql([payer.token_hash] if payer else [], now)
    lock, histories = store.lock_open_sql(round_id, player_id), store.histories_sql([round_id])
    with restores.play_transaction(live_tokens, lock, histories):
        if payer and not live_tokens.result:
            raise Unauthenticated(SESSION_ENDED)
        if not (summary := lock.result or store.settled_summary(round_id, player_id)):
            raise NotFound(queries.NO_SUCH_ROUND)
        with calling_engine(summary.game):
            round_ = _after_action(fold(histories.result[round_id]), request, step, payer, now)
        if not round_.unsaved:  # a repeat adds no event
            return round_
        if not round_.unposted_entries:
            return _commit(round_)
        bet, facts, stake = _checked_further_stake(round_, payer, now)
        if bet.debit_call or not summary.external:
            funding.source_of(summary).require_reserved(bet, facts, stake)
            return _commit(round_, *funding.take_stakes_sql({bet: round_}, {bet: facts}, now))
        rates.count("bets", player_id)  # A stake that the wallet refuses could otherwise be asked for without end.
        wallet_request = funding.wallet_request_for(bet, facts, stake)
        debit = wallet_debits.new_debit(wallet_request, player_id=player_id, key=bet.key, table_spin=None, now=now)
        restores.commit(wallet_debits.begin_sql([debit]))
    raise DebitBegun(wallet_request)


def _commit(round_: Round, *stakes: Statement[None]) -> Round:
    restores.commit(*stakes, store.save_sql([round_]))
    play_after_commit([round_.summary])
    updates.announce([round_.summary])
    return round_


def _checked_further_stake(round_: Round, payer: Payer | None, now: datetime) -> tuple[Bet, Facts, int]:
    """Lock the player and the wallet, and check the stake that the round's unsaved action costs. Raise its refusal.

    This never waits for those locks, because the round is locked meanwhile.
    """
    summary, [stake] = round_.summary, round_.unposted_entries
    if payer and payer.currency != summary.currency:
        raise WrongState(
            f"This round is played in {summary.currency}, so only a session in that currency can add to it."
        )
    bet = Bet(
        player_id=summary.player_id,
        key=digest([summary.id, [action.document() for action in round_.actions]]),  # the same for a repeat
        game=summary.game,
        bet={},
        currency=summary.currency,
        adds_to=summary.id,
        token_hash=payer.token_hash if payer else None,
        wallet_token=payer.wallet_token if payer else None,
        debit_call=payer.debit_call if payer else None,
    )
    query = FactsQuery([bet], now, skip_busy=True)
    send(*query.statements)
    if not (facts := query.result().get(bet)):
        raise PlayerLocked
    if not facts.is_signed_in:  # The session has ended since it was checked, which was before the player's lock.
        raise Unauthenticated(SESSION_ENDED)
    require_no_debit_in_progress(bet, facts)
    if refusals := check_further_stake(bet, facts, funding.source_of(summary), stake.amount):
        raise refusals[0]
    return bet, facts, stake.amount


def _after_action(
    round_: Round, request: Action | Mapping[str, object], step: int | None, payer: Payer | None, now: datetime
) -> Round:
    """Return the round with the action's events, and any further stake, appended. Refuse an action that is not open."""
    engine = round_.ruleset.engine
    if engine.accept is no_requests and not isinstance(request, Action):
        raise WrongState("This game has no actions.")
    action = request if isinstance(request, Action) else playing.read_action(engine, request)
    for _ in playing.bounded():  # One choice may lead straight to another, with no draw between them.
        if not _is_too_late_to_choose(round_):
            break
        round_ = act_for_the_player(round_, now)
    taken = len(round_.actions)
    if step is not None and step < taken:
        if action != (earlier := round_.actions[step]):
            raise AlreadyChosen(f"Step {step} has already been taken, with {quote(earlier.document())}.")
        return round_
    if step not in (None, taken):
        raise WrongState(f"This round is at step {taken}, not {step}.")
    events = list(engine.accept(round_.state, action) if step is None else playing.take(engine, round_.state, action))
    if not events:
        return round_
    if not round_.summary.expires_at:
        raise WrongState("This round has not been played as far as its first action yet.")
    if cost := playing.cost_of(round_.ruleset, round_.state, action):
        if round_.summary.finisher:  # After a restore, the player may have seen what the stake would draw.
            raise WrongState("This round is being finished, so it takes no further stake.")
        events.append(FurtherStakeTaken(cost, payer.debit_call.attempt if payer and payer.debit_call else None))
    round_ = round_.append(events, Actor.PLAYER, now)
    round_.require_stake_charged()
    if len(round_.actions) >= playing.MOST_ACTIONS and not round_.summary.finisher:
        return round_.append([FinishOrdered()], Actor.EXPIRY, now)
    return round_


def _is_too_late_to_choose(round_: Round) -> bool:
    """Return whether an order to finish, or the end of a table's time to choose, has taken the player's next choice."""
    summary = round_.summary
    if round_.state.turn not in (Turn.PICK, Turn.ACTION):  # asking for free spins is not a choice
        return False
    return bool(summary.finisher or (summary.table_spin and not cutoff.is_choosing(summary.server_seed_hash)))
