"""Playing millions of random spins at once, for a machine whose results are too many to count."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from games.engines.reels.exact.automaton import Array, Automaton
from games.engines.reels.exact.falling import FallingReel, endless_cascade
from games.engines.reels.rules import CASCADING_REELS, MOST_STEPS
from games.sdk import Strips

AT_A_TIME = 10_000  # spins, which keeps the arrays in the processor's cache


@dataclass(frozen=True, slots=True)
class Sample:
    """Random spins, counted by the credits and the free spins that they won before the free spins' multiplier."""

    whole: Counter[tuple[int, int]]
    later_credits: float  # the mean of what steps after the first won
    later_spins: float


def sample(automaton: Automaton, strips: Strips, parts: int, generator: np.random.Generator) -> Sample:
    """Play `parts` times `AT_A_TIME` spins."""
    numbered, whole, later = list(map(automaton.numbered, strips)), Counter[tuple[int, int]](), np.zeros(2)
    for _ in range(parts):
        stops = [generator.integers(len(strip), size=AT_A_TIME) for strip in strips]
        won, in_first_step = play(automaton, numbered, stops)
        later += (won - in_first_step).mean(axis=1) / parts
        credits, spins = won
        for awarded in np.unique(spins):
            amounts, times = np.unique(credits[spins == awarded], return_counts=True)
            whole.update({(int(each), int(awarded)): n for each, n in zip(amounts, times.tolist(), strict=True)})
    return Sample(whole, *later.tolist())


def play(automaton: Automaton, strips: list[Array], stops: list[Array]) -> tuple[Array, Array]:
    """Return what the spins at these stops win in all, and in their first step: a row of credits, and one of spins."""
    rules, going = automaton.rules, np.arange(len(stops[0]))
    awards = np.array([rules.scatter.award(shown) for shown in range(rules.reels * rules.rows + 1)], float)
    reels = [FallingReel.at(automaton, strip, each) for strip, each in zip(strips, stops, strict=True)]
    won = in_first_step = np.zeros((2, len(going)))
    for step in range(MOST_STEPS):
        credits, states = _read_runs(automaton, reels)
        scatters = [automaton.scatters(reel.windows) for reel in reels]
        stakes, spins = awards.take(np.hstack(scatters).sum(axis=1), axis=0).T
        won[0, going] += (credits + stakes * rules.credits) * rules.step_multiplier(step)
        won[1, going] += spins
        if not step:
            in_first_step = won.copy()
        scatters_go = stakes + spins > 0
        if not rules.cascade or not len(left := np.flatnonzero((credits > 0) | scatters_go)):
            return won, in_first_step
        going = going[left]
        for number, reel in enumerate(each.only(left) for each in reels):
            winning = automaton.winning_cells(states[max(number, CASCADING_REELS - 1)][left], number, reel.windows)
            reels[number] = reel.fallen(winning | scatters[number][left] & scatters_go[left, None])
    raise endless_cascade([int(each[going[0]]) for each in stops[:CASCADING_REELS]])


def _read_runs(automaton: Automaton, reels: list[FallingReel]) -> tuple[Array, list[Array]]:
    """Return the credits that each spin's runs win, and the tracks' states after each reel."""
    count = len(reels[0].tops)
    states, credits = [automaton.advance(automaton.start, 0, reels[0].windows)], np.zeros(count)
    for number, layer in enumerate(automaton.layers[1:], 1):
        # Few spins have a run going after the first reels, so only those are read on.
        running = np.flatnonzero(states[-1].any(axis=1))
        before = states[-1].take(running, axis=0)
        after = np.zeros_like(before)
        if number < len(reels):
            after = automaton.advance(before, number, reels[number].windows.take(running, axis=0))
        if layer.credits.any():
            credits[running] += layer.credits.take(before * (after == 0)).sum(axis=1, dtype=float)
        states.append(np.zeros((count, automaton.tracks), before.dtype))
        states[-1][running] = after
    return credits, states
