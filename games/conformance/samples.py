"""Rounds for the checks to look at, played with actions chosen at random among those offered."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from casino.core.documents import canonical, digest
from games.sdk import playing, ruleset
from games.sdk.contract import EngineError, State
from games.sdk.events import Action, Event, Offer
from games.sdk.ruleset import Ruleset
from games.sdk.stream import Seeds, Stream

ROUNDS = 1000
RANDOM_ACTIONS = 50  # in one round. After these the player leaves, since some games can be played on for ever

_ELSEWHERE = f"""
import json, sys
sys.path[:], document = json.load(sys.stdin)
from {__name__} import print_digests
print_digests(document)
"""


@dataclass
class Played:
    bet: Mapping[str, object]
    seeds: Seeds
    states: list[State] = field(default_factory=list)  # the first, and one after each step
    steps: list[Sequence[Event]] = field(default_factory=list)
    stored: list[tuple[str, bytes]] = field(default_factory=list)  # each event as it was when it was made
    error: Exception | None = None  # that cut it short

    def __str__(self) -> str:
        return f"the bet {canonical(self.bet).decode()} at nonce {self.seeds.nonce}"


@dataclass
class Sample:
    ruleset: Ruleset

    @cached_property
    def rounds(self) -> list[Played]:
        """Up to the first that cannot be played to its end."""
        found = []
        for nonce, bet in zip(range(ROUNDS), self._bets(), strict=False):
            found.append(self.play(bet, Seeds(self.ruleset.hash, "conformance", nonce)))
            if found[-1].error:
                break
        return found

    def play(self, bet: Mapping[str, object], seeds: Seeds, opening: State | None = None) -> Played:
        engine, played = self.ruleset.engine, Played(bet, seeds)
        dice, taken = Stream(Seeds(seeds.server_seed, "player", seeds.nonce)), count()

        def player(state: State) -> Action:
            offers = engine.offers(state) if next(taken) < RANDOM_ACTIONS else ()
            return any_action(offers[dice.below(len(offers))], dice) if offers else engine.default_action(state)

        try:
            played.states.append(opening or playing.start(self.ruleset, bet))
            for events, state in playing.steps(self.ruleset, played.states[0], seeds, player):
                played.steps.append(events)
                played.states.append(state)
                played.stored += [(type(event).__name__, canonical(event)) for event in events]
        except Exception as error:
            played.error = error
        return played

    def digests(self) -> list[str]:
        return [digest(played.stored) for played in self.rounds]

    def digests_in_another_process(self) -> list[str]:
        """Where sets of strings come in another order, as they do from one worker to the next."""
        given = json.dumps([sys.path, self.ruleset.document])
        done = subprocess.run([sys.executable, "-c", _ELSEWHERE], input=given, capture_output=True, text=True)
        if done.returncode:
            raise EngineError(f"Another process could not play it. {done.stderr}")
        return list(json.loads(done.stdout.splitlines()[-1]))

    def _bets(self) -> Iterator[Mapping[str, object]]:
        allowed, rules = self.ruleset.stakes.allowed, self.ruleset.rules
        bets = [bet for stake in (allowed[0], allowed[-1]) for bet in self.ruleset.engine.every_bet(rules, stake)]
        return (bets[number % len(bets)] for number in count())


def any_action(offer: Offer, dice: Stream) -> Action:
    """A long range gives one of its first values as often as not, or a bonus would always be played in one go."""
    ends = {name: min(len(values), 2) if dice.below(2) else len(values) for name, values in offer.values.items()}
    if not all(ends.values()):
        raise EngineError(f"An offer of {offer.action_type.__name__} allows no value. Leave it out instead.")
    return offer.action_type(**{name: offer.values[name][dice.below(end)] for name, end in ends.items()})


def print_digests(document: object) -> None:
    print(json.dumps(Sample(ruleset.read(document)).digests()))
