"""Recording players' actions, and taking the further stakes that they may cost. Only a worker draws or pays.

An action and its stake are one commit. So nothing is ever drawn for a stake that has not been taken, and an action
that is refused leaves its round as it was. The round's lock makes racing requests take turns, and the later ones are
recognised as repeats by their step.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from casino.core import rates
from casino.core.documents import digest, quote
from casino.core.refusals import AlreadyChosen, NotFound, Refusal, Unauthenticated, WrongState
from casino.core.sql import Statement, send
from casino.players.credentials import SESSION_ENDED, still_live_sql
from casino.players.wallets import balances_sql
from games.rounds import funding, queries, store, updates, wallet_debits
from games.rounds.bets import Bet, DebitBegun, PlayerLocked
from games.rounds.checks import check_further_stake, require_no_debit_in_progress
from games.rounds.events import FinishOrdered, FurtherStakeTaken, Record
from games.rounds.facts import Facts, FactsQuery
from games.rounds.models import Actor, WalletDebit
from games.rounds.play import act_for_the_player
from games.rounds.queries import RoundView
from games.rounds.state import Round, fold, opening_of
from games.rounds.tasks import play_after_commit
from games.rounds.updates import RoundUpdate
from games.rounds.wallet_debits import Call
from games.rules.faults import calling_engine
from games.sdk import playing
from games.sdk.contract import Turn, no_requests
from games.sdk.events import Action, TimedAction
from games.sdk.spins import live_game
from games.seeds import restores
from games.tables import cutoff


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    """One request to take an action, with the session that sends it and that would pay for it.

    `step` is how many actions the player has seen taken, which tells a repeated request from a new move. A pick and a
    request for free spins can do without it, because their engines recognise a repeat by its values.
    """

    player_id: UUID
    round_id: UUID
    request: Action | Mapping[str, object]  # the action, or its JSON document
    step: int | None
    token_hash: bytes
    currency: str
    wallet_token: str | None = field(repr=False)  # None unless the brand has a wallet of its own
    debit_call: Call | None = None  # the call in which that wallet took the action's stake, once it has


class Recorded(NamedTuple):
    """A round after a move, and the update with which to answer the move's request."""

    round: Round
    update: RoundUpdate


def take_actions(moves: Sequence[Move], now: datetime) -> list[Recorded | Refusal]:
    """Record a batch of actions in one transaction, and hand their rounds back to the workers.

    Return each move's round or refusal. A move whose round is locked is refused with `PlayerLocked`, so that it holds
    up no other. An action with a cost can be refused as a bet can. If its stake must come from the operator's wallet,
    its refusal is `DebitBegun`. The caller then calls the wallet, and comes back with the `debit_call`.
    """
    batch = _Batch(moves, now)
    with restores.play_transaction(*batch.statements):
        outcomes = [batch.decide(move) for move in moves]
        batch.commit()
    return [each if isinstance(each, Refusal) else Recorded(each, batch.update_for(each)) for each in outcomes]


class _Batch:
    """The statements that lock and read a batch's rounds, and what its moves have left to write."""

    def __init__(self, moves: Sequence[Move], now: datetime) -> None:
        round_ids, self._now = {move.round_id for move in moves}, now
        self._live_tokens = still_live_sql([move.token_hash for move in moves], now)
        self._locked = store.lock_own_sql({(move.round_id, move.player_id) for move in moves})
        self._histories = store.histories_sql(round_ids)
        # The ticks are read after the rounds are locked, so a worker that ends a spin cannot miss one of these actions.
        self._ticks = cutoff.open_ticks_sql(round_ids)
        self.statements: list[Statement[Any]] = [self._live_tokens, self._locked, self._histories, self._ticks]
        self._players: set[UUID] = set()
        self._changed: list[Round] = []
        self._staked: dict[Bet, Round] = {}
        self._facts: dict[Bet, Facts] = {}
        self._debits: list[WalletDebit] = []
        self._balances: Statement[dict[UUID, int]] | None = None

    def decide(self, move: Move) -> Round | Refusal:
        """Return the round after a move, unsaved, or the move's refusal."""
        try:
            round_ = self._after(move)
            if round_.unposted_entries:
                self._take_stake(round_, move)
        except Refusal as refusal:
            return refusal
        if round_.unsaved:  # A repeat adds no event.
            self._changed.append(round_)
        return round_

    def commit(self) -> None:
        writes: Sequence[Statement[Any]]
        writes = funding.take_stakes_sql(self._staked, self._facts, self._now) if self._staked else []
        if self._debits:
            writes = [*writes, wallet_debits.begin_sql(self._debits)]
        if self._changed:
            writes = [*writes, store.save_sql(self._changed)]
        if live := {round_.summary.wallet_id for round_ in self._changed if round_.summary.table_spin}:
            writes = [*writes, balances := balances_sql(live)]
            self._balances = balances
        if writes:
            restores.commit(*writes)
            play_after_commit(summaries := [round_.summary for round_ in self._changed])
            updates.announce(summaries)

    def update_for(self, round_: Round) -> RoundUpdate:
        """Return a committed round's update. No request waits for a live bet, so a changed one's has its response."""
        if self._balances and round_.unsaved and round_.summary.table_spin:
            return updates.with_response(RoundView(round_, self._balances.result[round_.summary.wallet_id], None))
        return RoundUpdate.of(round_.summary)

    def _after(self, move: Move) -> Round:
        if move.token_hash not in self._live_tokens.result:
            raise Unauthenticated(SESSION_ENDED)
        records: list[Record] = self._histories.result[move.round_id]
        if not records or (opened := opening_of(records)).player != move.player_id:
            raise NotFound(queries.NO_SUCH_ROUND)
        if move.player_id in self._players:  # The player's first move may change what the second depends on.
            raise PlayerLocked
        self._players.add(move.player_id)
        with calling_engine(opened.game):
            round_ = fold(records)
            if not (round_.summary.settled_at or move.round_id in self._locked.result):
                raise PlayerLocked
            return _after_action(round_, move, self._ticks.result.get(move.round_id), self._now)

    def _take_stake(self, round_: Round, move: Move) -> None:
        """Add the stake that a round's unsaved action costs to the batch, or begin its debit and raise `DebitBegun`."""
        bet, facts, stake = _checked_further_stake(round_, move, self._now)
        if bet.debit_call or not round_.summary.external:
            funding.source_of(round_.summary).require_reserved(bet, facts, stake)
            self._staked[bet], self._facts[bet] = round_, facts
            return
        rates.count("bets", move.player_id)  # A stake that the wallet refuses could otherwise be asked for without end.
        request = funding.wallet_request_for(bet, facts, stake)
        debit = wallet_debits.new_debit(request, player_id=move.player_id, key=bet.key, table_spin=None, now=self._now)
        self._debits.append(debit)
        raise DebitBegun(request)


def _checked_further_stake(round_: Round, move: Move, now: datetime) -> tuple[Bet, Facts, int]:
    """Lock the player and the wallet, and check the stake that the round's unsaved action costs. Raise its refusal.

    This never waits for those locks, because the round is locked meanwhile.
    """
    summary, [stake] = round_.summary, round_.unposted_entries
    if move.currency != summary.currency:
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
        token_hash=move.token_hash,
        wallet_token=move.wallet_token,
        debit_call=move.debit_call,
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


def _after_action(round_: Round, move: Move, open_tick: int | None, now: datetime) -> Round:
    """Return the round with the action's events, and any further stake, appended. Refuse an action that is not open.

    `open_tick` is the stored tick of the bet's spin, while that spin is running and has not ended.
    """
    engine, request, step = round_.ruleset.engine, move.request, move.step
    if engine.accept is no_requests and not isinstance(request, Action):
        raise WrongState("This game has no actions.")
    action = request if isinstance(request, Action) else playing.read_action(engine, request, on_tick=open_tick or 0)
    for _ in playing.bounded():  # One choice may lead straight to another, with no draw between them.
        if not _is_too_late_to_choose(round_):
            break
        round_ = act_for_the_player(round_, now)
    taken = len(round_.actions)
    if step is not None and step < taken:
        if not _is_same_request(action, earlier := round_.actions[step]):
            raise AlreadyChosen(f"Step {step} has already been taken, with {quote(earlier.document())}.")
        return round_
    if step not in (None, taken):
        raise WrongState(f"This round is at step {taken}, not {step}.")
    if isinstance(action, TimedAction):
        _require_in_time(round_, open_tick)
    events = list(engine.accept(round_.state, action) if step is None else playing.take(engine, round_.state, action))
    if not events:
        return round_
    if not (round_.summary.expires_at or isinstance(action, TimedAction)):
        raise WrongState("This round has not been played as far as its first action yet.")
    if cost := playing.cost_of(round_.ruleset, round_.state, action):
        if round_.summary.finisher:  # After a restore, the player may have seen what the stake would draw.
            raise WrongState("This round is being finished, so it takes no further stake.")
        events.append(FurtherStakeTaken(cost, move.debit_call.attempt if move.debit_call else None))
    round_ = round_.append(events, Actor.PLAYER, now)
    round_.require_stake_charged()
    if len(round_.actions) >= playing.MOST_ACTIONS and not round_.summary.finisher:
        return round_.append([FinishOrdered()], Actor.EXPIRY, now)
    return round_


def _is_same_request(action: Action, earlier: Action) -> bool:
    """Return whether the player has asked for the earlier action again. The server, not the player, names a tick."""
    if isinstance(action, TimedAction) and isinstance(earlier, TimedAction):
        action = replace(action, tick=earlier.tick)
    return action == earlier


def _require_in_time(round_: Round, open_tick: int | None) -> None:
    """Refuse a timed action unless the spin is running, and the bet is up to date with it and in its player's hands."""
    if open_tick is None or not round_.joined:
        raise WrongState("This bet's spin is not running: it has yet to begin, or has ended.")
    if round_.summary.finisher:
        raise WrongState("This bet takes no more actions, because the seeds were replaced during its spin.")
    if round_.state.turn is Turn.OVER or live_game(round_.ruleset).next_tick_of(round_.state) <= open_tick:
        raise WrongState("The spin has already reached the point that this bet was waiting for.")


def _is_too_late_to_choose(round_: Round) -> bool:
    """Return whether an order to finish, or the end of a table's time to choose, has taken the player's next choice."""
    summary = round_.summary
    if round_.state.turn not in (Turn.PICK, Turn.ACTION):  # asking for free spins is not a choice
        return False
    return bool(summary.finisher or (summary.table_spin and not cutoff.is_choosing(summary.server_seed_hash)))
