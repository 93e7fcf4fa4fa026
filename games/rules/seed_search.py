"""Looking for seeds that give a rare round, for a tester to replay. A real round's server seed is never chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from casino.core.documents import digest
from games.sdk import playing
from games.sdk.contract import State
from games.sdk.events import Action
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds


@dataclass(frozen=True, slots=True)
class Search:
    """Describes the round to look for. `least_stakes` is the least that it must pay, in first stakes."""

    bet: Mapping[str, Any]
    seeds: Seeds
    least_stakes: Fraction | int = 0
    with_bonus: bool = False

    def play(self, rules: Ruleset, nonce: int) -> tuple[State, list[Action]]:
        """Play the bet with this nonce. Return its last state, and the actions that `POST verify` needs to reach it."""
        return self._play(rules, playing.start_again(rules, self.bet), nonce)

    def first_in(self, rules: Ruleset, nonces: range) -> int | None:
        """Return the first of these nonces that gives such a round, or None if none does."""
        opening, has_bonus = playing.start_again(rules, self.bet), rules.engine.has_bonus
        for nonce in nonces:
            state, _ = self._play(rules, opening, nonce)
            if state.payout >= self.least_stakes * opening.stake and (
                not self.with_bonus or (has_bonus and has_bonus(state))
            ):
                return nonce
        return None

    def _play(self, rules: Ruleset, opening: State, nonce: int) -> tuple[State, list[Action]]:
        """Play as for an absent player, unless the game can stake more. Its large wins then need the best play."""
        seeds, strategy = replace(self.seeds, nonce=nonce), rules.engine.strategy
        if not (rules.can_stake_more and strategy):
            return playing.play_out(rules, opening, seeds), []
        actions: list[Action] = []

        def player(state: State) -> Action:
            actions.append(strategy(state))
            return actions[-1]

        return playing.play(rules, opening, seeds, player), actions


def seeds_for(seed: int) -> Seeds:
    return Seeds(digest(["rules find", seed]), "find", 0)
