"""The support desk: what staff are told of an open round, and what they can do about it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from casino.backoffice.actions import Act, ReasonForm, Unfinished
from casino.core.refusals import Refusal, WrongState
from games.rounds import store, support
from games.rounds.events import Record, RoundSetAside
from games.rounds.models import RoundRow, Status
from games.rounds.queries import STALLED, recently_active
from games.rounds.state import WAITS, Round
from games.rules.faults import calling_engine
from games.sdk.contract import Turn
from ledger.currencies import Currency
from verification.rounds import try_fold

RECENTLY = timedelta(minutes=5)

_PLAYERS_STEP = {
    Status.AWAITING_PICK.value: "make a choice",
    Status.AWAITING_SPINS.value: "play the free spins",
    Status.AWAITING_ACTION.value: "make the next move",
}


@dataclass(frozen=True, slots=True)
class Standstill:
    """An open round as support sees it. None stands for what its events cannot tell."""

    row: RoundRow
    player_is_active: bool
    why: str
    spins_left: int | None = None
    coins_waiting: int | None = None
    tell_the_player: str = ""
    default_action: str = ""  # what finishing it would do first


def standstills(rows: Sequence[RoundRow], now: datetime) -> list[Standstill]:
    histories = store.histories([row.id for row in rows])
    active = recently_active({row.player_id for row in rows}, now - RECENTLY)
    found = []
    for row in rows:
        round_ = try_fold(row.id, histories[row.id])
        if isinstance(round_, Round):
            why = _why(row, _last_error(histories[row.id]), now)
            found.append(_with_details(Standstill(row, row.player_id in active, why), round_, now))
        else:
            found.append(Standstill(row, row.player_id in active, round_.detail))
    return found


def _with_details(standstill: Standstill, round_: Round, now: datetime) -> Standstill:
    engine, state = round_.ruleset.engine, round_.state
    with suppress(Refusal), calling_engine(round_.summary.game):
        return replace(
            standstill,
            spins_left=engine.prompt(state).spins_left,
            coins_waiting=_won_so_far(round_),
            tell_the_player=_advice(round_, standstill.row.unit, now),
            default_action=engine.default_action(state).describe() if state.turn in WAITS else "",
        )
    return standstill


def _last_error(records: Sequence[Record]) -> str:
    events = (record.event() for record in reversed(records) if record.type == RoundSetAside.__name__)
    return next((event.error for event in events if isinstance(event, RoundSetAside)), "an error")


class FinishForm(ReasonForm):
    even_if_active = forms.BooleanField(required=False)


def resume(row: RoundRow, act: Act) -> None:
    summary = support.resume(round_id=row.id, staff=act.staff, reason=act.reason, now=act.now)
    if summary is None:
        messages.info(act.request, "This round has already settled.")
    elif summary.player_has_time(act.now) and not summary.table_spin:
        act.say("The round waits for the player, and its expiry is renewed. See below for what to tell them.")
    else:
        act.say("The round is back with the workers.")


def finish(rows: Sequence[RoundRow], act: Act) -> None:
    """A player who may be at the game right now is passed over, unless staff have seen the warning and go ahead."""
    active = (
        set() if act.values["even_if_active"] else recently_active({row.player_id for row in rows}, act.now - RECENTLY)
    )
    held = [row for row in rows if row.player_id in active and not (row.settled_at or row.finisher)]
    results, refusals = [], []
    for row in (row for row in rows if row not in held):
        try:
            results.append(support.finish(round_id=row.id, staff=act.staff, reason=act.reason, now=act.now))
        except WrongState as refusal:
            refusals.append(refusal.detail)
    ordered = sum(map(bool, results))
    _count(act.request, messages.SUCCESS, ordered, "handed to the workers, to be played out and paid")
    _count(act.request, messages.INFO, len(results) - ordered, "already settled or being finished")
    fate = "left alone, because the player was active in the last five minutes. Tick the box to finish anyway"
    _count(act.request, messages.WARNING, len(held), fate)
    for detail in refusals:
        messages.error(act.request, detail)
    if held or refusals:
        raise Unfinished


def _count(request: HttpRequest, level: int, rounds: int, fate: str) -> None:
    if rounds:
        messages.add_message(request, level, f"{rounds} round{' was' if rounds == 1 else 's were'} {fate}.")


def _why(row: RoundRow, error: str, now: datetime) -> str:
    if row.failures:
        return f"Playing it failed with {error}. A worker tries again at {row.due_at:%H:%M:%S} UTC."
    if row.table_spin:
        return f"It is a live bet, and is settled by the time that spin {row.table_spin} of its table ends."
    if row.due_at and row.due_at < now - STALLED:
        return "No worker has taken it. Workers, beat or Redis may be down."
    if step := _PLAYERS_STEP.get(row.status):
        return f"The player has yet to {step}. It finishes by itself on {row.expires_at:%Y-%m-%d at %H:%M} UTC."
    return "A worker is about to play it."


def _won_so_far(round_: Round) -> int:
    return round_.state.payout + round_.from_jackpots


def _advice(round_: Round, currency: Currency, now: datetime) -> str:
    if round_.summary.table_spin or not round_.summary.player_has_time(now):
        return ""
    step, expires_at = _PLAYERS_STEP[round_.summary.status], round_.summary.expires_at
    what = "round of" if round_.state.turn is Turn.ACTION else "bonus in"
    default = round_.ruleset.engine.default_in_words(round_.ruleset.rules)
    if not default and round_.ruleset.engine.strategy:
        default = "Any move that is left is made by a fixed rule, which may not be the best play."
    return (
        f"Your {what} {round_.ruleset.name} is saved, with {currency.in_words(_won_so_far(round_))} won so far. "
        f"Open the game again and {step}. If you have not by {expires_at:%Y-%m-%d %H:%M} UTC, "
        f"it will be finished for you, and you will be paid whatever it wins. {default}"
    ).rstrip()
