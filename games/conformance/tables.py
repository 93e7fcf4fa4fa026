"""Checking a game's live table: that every bet can share its spins, and that they give nothing away early."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import msgspec

from casino.core.documents import canonical
from games.conformance.samples import Played, Sample
from games.sdk import playing
from games.sdk.contract import State, Turn
from games.sdk.events import TimedAction
from games.sdk.pots import Pot, SeedsInPot, of_table
from games.sdk.spins import DrawnSpin, draw_spin
from games.sdk.tables import END, PotEntry

MOST_TICKS = 100_000
COMPARED_SPINS = 200
COMPARED_TICKS = 60
FEWEST_ALIKE = 30  # spins that must look the same on a tick before one that does not is suspected
FORESIGHT_TICKS = 10


def check_table(sample: Sample) -> Iterator[str]:
    if not sample.ruleset.engine.table:
        return
    rounds = [played for played in sample.rounds if not played.error]
    spins = [played.spin for played in rounds]
    for played, spin in zip(rounds, spins, strict=True):
        yield from _check_outcomes(played, spin)
        yield from _check_bet(played, spin)
    if sample.ruleset.engine.timed_table:
        yield from _check_secrecy(rounds[:COMPARED_SPINS], spins[:COMPARED_SPINS])
    if sample.ruleset.engine.pot:
        yield from _check_pots(sample, rounds[:COMPARED_TICKS])


def _check_outcomes(played: Played, spin: DrawnSpin) -> Iterator[str]:
    ticks = range(1, MOST_TICKS + 1) if spin.game.tick_milliseconds else range(2)
    if type(spin.last_tick) is not int or spin.last_tick not in ticks:
        yield f"For {played}, the spin ends on tick {spin.last_tick}, and not on one from {ticks[0]} to {ticks[-1]:,}."
    for tick in {0, spin.last_tick // 2, spin.last_tick}:
        outcome = spin.outcome(tick)
        if not isinstance(
            spin.game.describe(msgspec.json.decode(canonical(outcome), type=spin.game.outcome_type)), str
        ):
            yield f"For {played}, the table's describe() does not return text."


def _check_bet(played: Played, spin: DrawnSpin) -> Iterator[str]:
    """Check each step of a bet against what its table would do."""
    is_timed, reached = bool(spin.game.tick_milliseconds), 0
    for state, events in zip(played.states, played.steps, strict=False):
        if not is_timed:
            if state.turn is Turn.DRAW and list(spin.tell(state)) != list(events):
                yield f"A live table would draw other events than {played} does."
            continue
        if state.turn is not Turn.DRAW:
            yield f"For {played}, the turn is {state.turn.name}. In a LiveGame it is DRAW until the bet is over."
        if not events:
            yield f"For {played}, tell() returns no event, so the bet would never end."
        if (due_tick := spin.game.next_tick_of(state)) < reached:
            yield f"For {played}, due_tick() goes back from tick {reached} to tick {due_tick}."
        reached = events[0].tick if isinstance(events[0], TimedAction) else min(due_tick, spin.last_tick)
        yield from _check_interruption(played, spin, state, min(due_tick, spin.last_tick))


def _check_interruption(played: Played, spin: DrawnSpin, state: State, before_tick: int) -> Iterator[str]:
    """Check that the bet can be played to its end if seeds are retired, early or late."""
    for tick in {0, before_tick - 1} if before_tick else ():
        if (action := spin.game.interrupt(state, tick)) is None:
            continue
        if type(action) not in played.ruleset.engine.action_types or action.tick != tick:
            yield f"For {played}, interrupt() must give one of the engine's actions on tick {tick}, and not {action}."
        playing.require_coins(
            playing.play_out(played.ruleset, played.ruleset.engine.evolve(state, action), played.seeds).payout
        )


def _check_pots(sample: Sample, rounds: Sequence[Played]) -> Iterator[str]:
    """Put several of the sample's bets into one pot. It must pay out just its return, and show no winner at first."""
    ruleset, sharing, at_first = sample.ruleset, sample.ruleset.engine.pot, set()
    assert sharing
    bets = list(islice(cycle(rounds), sharing.fewest_bets(ruleset.rules) + 2))
    pot = Pot.of(PotEntry(place, each.states[0].stake) for place, each in enumerate(bets, 1))
    due = sum(entry.stake for entry in pot.entries) * ruleset.sheet.bets[0].net_return
    for played in rounds:
        seeds, paid = of_table(played.seeds), 0
        for place, each in enumerate(bets, 1):
            own = SeedsInPot(seeds.server_seed, seeds.client_seed, seeds.nonce, place, pot)
            paid += playing.play_out(ruleset, each.states[0], own).payout
        if paid != due:
            yield f"At nonce {seeds.nonce}, a pot paid {paid:,} in all. By its stakes and the sheet, it holds {due}."
        spin = draw_spin(ruleset, seeds, (pot,))
        msgspec.json.decode(canonical(spin.outcome_of_pot(pot, END)), type=sharing.outcome_type)
        at_first.add(canonical(spin.outcome_of_pot(pot, 0)))
    if len(at_first) > 1:
        yield "A pot's outcome on tick 0 differs from spin to spin, so it gives away something that was drawn."


def _check_secrecy(rounds: Sequence[Played], spins: Sequence[DrawnSpin]) -> Iterator[str]:
    """Compare spins that are still running. Neither the table nor a bet may show how they will go on."""
    if len({canonical(spin.outcome(0)) for spin in spins}) > 1:
        yield "The table's outcome on tick 0 differs from spin to spin, so it gives away something that was drawn."
    for tick in range(COMPARED_TICKS):
        lasting = [canonical(spin.outcome(tick)) for spin in spins if spin.last_tick > tick + FORESIGHT_TICKS]
        running = {canonical(spin.outcome(tick)) for spin in spins if spin.last_tick > tick}
        if len(lasting) >= FEWEST_ALIKE and len(set(lasting)) == 1 and len(running) > 1:
            yield f"On tick {tick}, only the spins that are about to end look different, so players could foresee that."
    for played in rounds[:COMPARED_TICKS]:
        state, told = played.states[0], defaultdict[bytes, set[bytes]](set)
        if (tick := spins[0].game.next_tick_of(state)) == END or spins[0].game.pot:
            continue
        for spin in (each for each in spins if each.last_tick > tick):
            told[canonical(spin.outcome(tick))].add(
                canonical([(type(each).__name__, each) for each in spin.tell(state)])
            )
        if any(len(events) > 1 for events in told.values()):
            yield f"On tick {tick}, tell() gives {played} events that depend on what the table has yet to show."
