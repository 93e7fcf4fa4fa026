"""What a player can do in a round. The web process only records intent; workers draw and pay."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from casino.core import idempotency
from casino.core.documents import quote
from casino.core.encryption import encrypt_text
from casino.core.ids import new_id
from casino.core.refusals import AlreadyChosen, NotFound, Refusal, WrongState
from casino.core.sql import send
from casino.players.wallets import report_balances_sql
from games.rounds import free_rounds, queries, store, updates, wallet_debits
from games.rounds.bets import Bet, Checks
from games.rounds.events import FinishOrdered
from games.rounds.models import Actor
from games.rounds.play import choose_for_latecomer
from games.rounds.state import Round, RoundHeader, Summary, fold, open_round
from games.rounds.wallet_debits import Standing, WalletRequest
from games.rules.faults import calling_engine
from games.sdk import playing
from games.sdk.contract import Turn, no_requests
from games.sdk.events import Action
from games.seeds import restores
from games.seeds.operations import use_nonces_sql
from games.tables import cutoff
from ledger import operations as ledger
from ledger.models import Kind

Answer = RoundHeader | Refusal | WalletRequest | Standing


def place_bets(bets: Sequence[Bet], now: datetime, *, skip_busy: bool = True) -> list[Answer | None]:
    """Take the stakes, and a nonce or a place in a spin for each, and leave the rounds to the workers.

    A repeat is given the first one's round. None is for a bet that has to wait, because someone else holds its player
    or wallet, or because an earlier bet among these is the same player's.

    A bet with a `wallet_token` is first given a `WalletRequest`, to take to the operator's wallet before placing it
    again, or the `Standing` attempt that it must wait for.
    """
    firsts = {bet.player_id: bet for bet in reversed(bets)}
    with restores.play_transaction():
        checks = Checks(firsts.values(), now, skip_busy=skip_busy)
        answers = {player: _answer(bet, checks, now) for player, bet in firsts.items() if checks.holds_locks_for(bet)}
        if new := [each for each in answers.values() if isinstance(each, Round) and each.unsaved]:
            rows = [round_.summary for round_ in new]
            stakes = [move for row in rows for move in _moves_for(row, checks.wallets, now)]
            solo = [row.player_id for row in rows if not row.table_spin]
            send(
                idempotency.record_sql({row.id: firsts[row.player_id].keyed for row in rows}),
                use_nonces_sql(solo),
                ledger.post_sql(checks.wallets, stakes, now=now),
                store.save_sql(new),
                counted := restores.count_commit_sql(),
            )
            restores.mark(counted.result)
            if granted := [row.free_rounds for row in rows if row.free_rounds]:
                free_rounds.use_one_of_each(granted)
            updates.announce(rows, wake_workers=bool(solo))
        if external := [
            (firsts[player], each) for player, each in answers.items() if checks.is_external(firsts[player])
        ]:
            _record_attempts(external, now)
    return [answers.get(bet.player_id) if bet is firsts[bet.player_id] else None for bet in bets]


def _record_attempts(answered: Sequence[tuple[Bet, Answer]], now: datetime) -> None:
    """Begin the new ones. Of those whose stake has been taken, roll back any that has not opened its round."""
    begun = [
        {"id": wager.id, "player_id": bet.player_id, "stake": wager.stake, "created_at": now}
        | {name: getattr(bet, name) for name in ("key", "game", "table_spin", "currency", "free_rounds")}
        | {"wallet_token": encrypt_text(wager.wallet_token)}
        for bet, wager in answered
        if isinstance(wager, WalletRequest)
    ]
    taken = [(bet, bet.taken, answer) for bet, answer in answered if bet.taken]
    opened = [
        call.attempt
        for _, call, answer in taken
        if isinstance(answer, RoundHeader) and answer.summary.id == call.attempt
    ]
    writes = [wallet_debits.begin_sql(begun)] if begun else []
    if taken:
        writes += [
            wallet_debits.open_sql(opened),
            *(wallet_debits.end_sql(call.attempt, answer) for _, call, answer in taken if isinstance(answer, Refusal)),
            wallet_debits.log_sql([call for _, call, _ in taken]),
            report_balances_sql((bet.wallet_id, call.balance, call.at) for bet, call, _ in taken),
        ]
    if writes:
        send(*writes)
    if begun:  # a restore that lost only this commit would leave the wallet holding stakes that nobody knows of
        restores.mark(restores.count_commit_sql().run())


def _moves_for(row: Summary, wallets: ledger.Locked, now: datetime) -> Iterator[ledger.Move]:
    """Its stake, unless it is free. Its wallet and the player's own both count the minute, with a stake or without."""
    unstaked = {row.player_id, row.wallet_id}
    if not row.free_rounds:
        unstaked.remove(row.wallet_id)
        if row.external:
            yield ledger.Move(row.wallet_id, Kind.FROM_OPERATOR, row.stake, row.id)
        yield ledger.Move(row.wallet_id, Kind.STAKE, -row.stake, row.id)
    for wallet in (wallets[each] for each in unstaked):
        if wallet.is_new_minute(wallet.time_of_next(now)):
            yield ledger.Move(wallet.id, Kind.MINUTE, 0)


def _answer(bet: Bet, checks: Checks, now: datetime) -> Answer:
    try:
        if earlier := checks.uses.made_by(bet.keyed):
            return queries.read(store.histories([earlier])[earlier])
        if not bet.taken and (standing := checks.attempt_in_the_way(bet)):
            return standing
        if isinstance(checked := checks.check(bet), list):
            return checked[0]
        if checks.is_external(bet) and not bet.taken:
            return checks.wager(bet, new_id(now), checked.stake)
        return open_round(bet.taken.attempt if bet.taken else new_id(now), checked, now)
    except Refusal as refusal:
        return refusal


def take_action(
    *, player_id: UUID, round_id: UUID, request: Action | Mapping[str, object], step: int | None = None, now: datetime
) -> Round:
    """Record a player's action, given as itself or as its document, and hand the round back to the workers.

    `step` is how many actions the player has seen taken, which is what tells a repeat from a new move. A pick and
    free spins can do without it, since their engines know a repeat by its values.
    """
    with restores.play_transaction():
        if (summary := store.lock(round_id, player_id=player_id)) is None:
            raise NotFound(queries.NO_SUCH_ROUND)
        with calling_engine(summary.game):
            round_ = _acted(fold(store.histories([round_id])[round_id]), request, step, now)
        if round_.unsaved:  # a repeat adds nothing
            send(store.save_sql([round_]), counted := restores.count_commit_sql())
            restores.mark(counted.result)
            updates.announce([round_.summary], wake_workers=True)
    return round_


def _acted(round_: Round, request: Action | Mapping[str, object], step: int | None, now: datetime) -> Round:
    engine = round_.ruleset.engine
    if engine.accept is no_requests and not isinstance(request, Action):
        raise WrongState("This game has no actions.")
    action = request if isinstance(request, Action) else playing.read_action(engine, request)
    round_ = _after_any_deadline(round_, now)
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


def _after_any_deadline(round_: Round, now: datetime) -> Round:
    """An order to finish, or the end of a table's picking, has made the next choice. Free spins are no choice."""
    summary = round_.summary
    if round_.state.turn in (Turn.PICK, Turn.ACTION):
        if summary.finisher:
            return round_.act_for_the_player(summary.finisher, now)
        if summary.table_spin and not cutoff.is_choosing(summary.server_seed_hash):
            return choose_for_latecomer(round_, now)
    return round_
