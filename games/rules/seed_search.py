"""Looking for seeds that give a rare round, for a tester to replay. A real round's server seed is never chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from casino.core.documents import digest
from games.sdk import playing
from games.sdk.contract import State
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds


@dataclass(frozen=True, slots=True)
class Search:
    bet: Mapping[str, Any]
    seeds: Seeds
    least_stakes: Fraction | int = 0
    with_bonus: bool = False

    def play(self, rules: Ruleset, nonce: int) -> State:
        """Play the bet with this nonce, as `POST verify` does when it is given no actions."""
        return playing.play_bet(rules, self.bet, replace(self.seeds, nonce=nonce))

    def first_in(self, rules: Ruleset, nonces: range) -> int | None:
        opening, has_bonus = playing.start(rules, self.bet), rules.engine.has_bonus
        for nonce in nonces:
            state = playing.play_out(rules, opening, replace(self.seeds, nonce=nonce))
            if state.payout >= self.least_stakes * state.stake and (
                not self.with_bonus or (has_bonus and has_bonus(state))
            ):
                return nonce
        return None


def seeds_for(seed: int) -> Seeds:
    return Seeds(digest(["rules find", seed]), "find", 0)
