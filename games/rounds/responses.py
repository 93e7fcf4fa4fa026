"""Builds the response that shows a round, in a web process or in the worker that has just played the round."""

from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from games.rounds import schemas
from games.rounds.queries import RoundView
from games.rounds.state import Round
from games.rules.faults import OutOfOrder, calling_engine
from games.sdk.contract import Engine, State

T = TypeVar("T")


def round_response(view: RoundView) -> schemas.Round:
    """Return a round as the API shows it. While its game is out of order, it has no outcome, actions or `next`."""
    round_, summary, opened = view.round, view.round.summary, view.round.opened
    outcome, actions, waiting = None, [], None
    if isinstance(round_, Round):
        with suppress(OutOfOrder), calling_engine(opened.game):
            engine, state = round_.ruleset.engine, round_.state
            outcome, actions = outcome_of(engine, state), [action.document() for action in round_.actions]
            if summary.awaits_player:
                waiting = next_of(engine, state, len(actions), summary.expires_at)
    fairness = schemas.Fairness(
        opened.server_seed_hash, round_.client_seed, opened.nonce, view.server_seed, jackpots=opened.jackpots
    )
    if opened.table_spin:
        beacon = schemas.Beacon.of(round_.beacon, round_.beacon_signature)
        fairness = msgspec.structs.replace(fairness, beacon=beacon, hash_chain=round_.hash_chain)
    if isinstance(round_, Round) and round_.ruleset.engine.pot:
        fairness = msgspec.structs.replace(fairness, table_seq=opened.table_seq, pot_hash=round_.pot_hash)
    return schemas.Round(
        id=summary.id,
        game=opened.game,
        rules_version=opened.rules_version,
        rules_hash=opened.rules_hash,
        seq=summary.seq,
        status=summary.status,
        stake=summary.stake,
        first_stake=opened.stake,
        bets=opened.bet.get("bets"),
        selection=opened.bet.get("selection"),
        table_spin=opened.table_spin,
        payout=summary.payout,
        balance=view.balance,
        actions=actions,
        next=waiting,
        fairness=fairness,
        outcome=outcome,
        created_at=summary.created_at,
        settled_at=summary.settled_at,
        finished_by=summary.finished_by,
        currency=summary.currency,
        free_rounds=summary.free_rounds,
        jackpots=round_.jackpots_won,
    )


def outcome_of(engine: Engine[Any, Any], state: State) -> msgspec.Raw:
    """Return the part of a round's outcome that its player may see so far, as JSON."""
    return encoded(engine.outcome(state))


def next_of(engine: Engine[Any, Any], state: State, step: int, expires_at: datetime | None = None) -> schemas.Next:
    """Describe what a waiting round needs from its player."""
    prompt, offers = engine.prompt(state), encoded([offer.document() for offer in engine.offers(state)])
    return encodable(
        schemas.Next(step, offers, prompt.options, prompt.seal, prompt.spins_left, state.payout, expires_at)
    )


def encoded(value: object) -> msgspec.Raw:
    """Encode an engine's value at once, so that one which is not JSON counts as a fault of that game alone."""
    return msgspec.Raw(msgspec.json.encode(value))


def encodable(value: T) -> T:
    """Return a value unchanged, after making sure that it can be encoded as JSON."""
    encoded(value)
    return value
