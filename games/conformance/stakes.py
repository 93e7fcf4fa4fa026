"""Checking that a round's stake is what its player was charged, and that every stake is paid at the same odds."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce

from games.conformance.samples import Played, Sample, any_action
from games.sdk import playing
from games.sdk.contract import EngineError, State, Turn
from games.sdk.events import Action, Offer
from games.sdk.stream import Stream

COMPARED_ROUNDS = 400


def check_further_stakes(sample: Sample, note: Callable[[str], None]) -> Iterator[str]:
    """Try every offer in every state that the sample reached, whether or not the random player took it."""
    ruleset = sample.ruleset
    for played in sample.rounds:
        dice = Stream(played.seeds)
        for state in played.waiting_states:
            for offer in ruleset.engine.offers(state):
                if problem := _problem_with_offer(played, state, offer, any_action(offer, dice)):
                    yield f"For {played}, {problem}"
            playing.default_action(ruleset, state)  # This raises if the default action has a cost.
        # Playing stops at a draw that changes the stake, so only the last state can lead to one.
        if isinstance(played.error, EngineError) and played.states and (last := played.states[-1]).turn is Turn.DRAW:
            after = reduce(ruleset.engine.evolve, playing.draw(ruleset, last, played.seeds), last)
            if after.stake != last.stake:
                yield (
                    f"For {played}, a draw changes the stake from {last.stake:,} to {after.stake:,}. "
                    "Raise the stake in evolve() for the action that has the cost, and for no other event."
                )
    if ruleset.can_stake_more:
        note(f"{ruleset.slug}: {_further_stakes_taken(sample)}")


def check_odds_at_every_stake(sample: Sample) -> Iterator[str]:
    """Play rounds again at the highest stake, where the sheet is simulated. Each must pay in proportion.

    The sheet gives one set of figures for all stakes, so this extends the simulation's verdict to the whole range.
    """
    for played, (_, at_highest) in zip(sample.rounds[:COMPARED_ROUNDS], sample.bets, strict=False):
        if played.error or played.bet == at_highest or (other := sample.play(at_highest, played.seeds)).error:
            continue
        last, other_last = played.states[-1], other.states[-1]
        if (last.cursor, played.actions) != (other_last.cursor, other.actions):
            continue  # The stake changed what was drawn or offered, so the two rounds cannot be compared.
        in_proportion = Fraction(other_last.payout * last.stake, other_last.stake)
        if abs(last.payout - in_proportion) >= 1:
            yield (
                f"For {played}, {last.stake:,} staked paid {last.payout:,}. The same round paid {other_last.payout:,} "
                f"for {other_last.stake:,}. The sheet holds for every stake, so a payout must be in proportion to it."
            )


def _problem_with_offer(played: Played, state: State, offer: Offer, action: Action) -> str | None:
    ruleset, first = played.ruleset, played.states[0].stake
    staked, most = ruleset.engine.evolve(state, action).stake, ruleset.engine.most_staked(ruleset.rules)
    change, name = staked - state.stake, offer.action_type.__name__
    if change > 0 and not offer.cost:
        return (
            f"{action} raises the stake by {change:,}, and nobody would be charged for that. "
            f"Offer it as Offer({name}, cost={change}), and give the Engine a `most_staked`."
        )
    if change != offer.cost:
        return (
            f"{action} costs {offer.cost:,}, but changes the stake by {change:,}. "
            "evolve() must raise the stake by exactly the cost, on the action itself."
        )
    if staked > most * first:
        return (
            f"{action} brings the stake to {staked:,}, and `most_staked` allows only {most} times the first stake. "
            "Give the Engine a `most_staked` that covers every way to play, or stop offering the action."
        )
    return None


def _further_stakes_taken(sample: Sample) -> str:
    """Say how far random play went, so that the author can tell whether the costly actions were really tried."""
    multiples = [Fraction(each.states[-1].stake, each.states[0].stake) for each in sample.rounds if each.states]
    if not (raised := [each for each in multiples if each > 1]):
        return "random play took no action with a cost. Put such a round in the vectors."
    return f"random play staked more in {len(raised):,} rounds, and up to {float(max(raised)):g} times the first stake."
