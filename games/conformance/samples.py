"""Rounds for the checks to look at: bets from the whole range, played with actions chosen at random."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice

from casino.core.documents import canonical, digest
from games.sdk import playing, pots, ruleset
from games.sdk.contract import EngineError, State, Turn
from games.sdk.events import Action, Event, Offer
from games.sdk.families import spread
from games.sdk.ruleset import Ruleset
from games.sdk.spins import DrawnSpin, draw_spin
from games.sdk.stream import Seeds, Stream

Bet = Mapping[str, object]

ROUNDS = 1000
MEMBERS_PER_STAKE = 30  # of each family of bets
RANDOM_ACTIONS = 50  # in one round. After these the player leaves, since some games can be played on for ever

_ELSEWHERE = f"""
import json, sys
sys.path[:], document = json.load(sys.stdin)
from {__name__} import print_digests
print_digests(document)
"""


@dataclass
class Played:
    """A round with every step that it took, up to its end or to the error that cut it short."""

    ruleset: Ruleset
    bet: Bet
    seeds: Seeds
    states: list[State] = field(default_factory=list)  # the first, and one after each step
    steps: list[Sequence[Event]] = field(default_factory=list)
    stored: list[tuple[str, bytes]] = field(default_factory=list)  # each event as it was when it was made
    error: Exception | None = None

    @property
    def events(self) -> list[Event]:
        return [event for step in self.steps for event in step]

    @property
    def actions(self) -> list[Action]:
        return [event for event in self.events if isinstance(event, Action)]

    @property
    def waiting_states(self) -> list[State]:
        return [state for state in self.states if state.turn not in (Turn.DRAW, Turn.OVER)]

    @property
    def seeds_in_full(self) -> Seeds:
        """The seeds, with the pot that the bet was played in if its game has pots."""
        return pots.with_stand_ins(self.ruleset, self.seeds, self.states[0].stake)

    @property
    def spin(self) -> DrawnSpin:
        """The spin that a live table would have made of this round."""
        its_pots = (seeds.pot,) if isinstance(seeds := self.seeds_in_full, pots.SeedsInPot) and seeds.pot else ()
        return draw_spin(self.ruleset, pots.of_table(self.seeds), its_pots)

    def __str__(self) -> str:
        return f"the bet {canonical(self.bet).decode()} at nonce {self.seeds.nonce}"


def record(
    rules: Ruleset,
    bet: Bet,
    seeds: Seeds,
    player: playing.Player,
    timed_player: playing.Player,
    opening: State | None = None,
) -> Played:
    """Play a round and keep every step. An error is kept too, and not raised, for the checks to explain."""
    played = Played(rules, bet, seeds)
    try:
        played.states.append(opening or playing.start(rules, bet))
        for events, state in playing.steps(rules, played.states[0], seeds, player, timed_player):
            played.steps.append(events)
            played.states.append(state)
            played.stored += [(type(event).__name__, canonical(event)) for event in events]
    except Exception as error:
        played.error = error
    return played


@dataclass
class Sample:
    ruleset: Ruleset

    @cached_property
    def bets(self) -> list[tuple[Bet, Bet]]:
        """Return each round's bet, paired with the same bet at the highest stake."""
        return list(islice(self._bets(), ROUNDS))

    @cached_property
    def rounds(self) -> list[Played]:
        """Return a round for each bet, up to the first round that cannot be played to its end."""
        found = []
        for nonce, (bet, _) in enumerate(self.bets):
            found.append(self.play(bet, Seeds(self.ruleset.hash, "conformance", nonce)))
            if found[-1].error:
                break
        return found

    def play(self, bet: Bet, seeds: Seeds, opening: State | None = None) -> Played:
        """Play a round at random. Some players stake more whenever they can, to reach the highest total stakes."""
        dice, taken = Stream(Seeds(seeds.server_seed, "player", seeds.nonce)), count()
        prefers_costs = self.ruleset.can_stake_more and dice.below(2)

        def player(state: State) -> Action:
            offers = self.ruleset.engine.offers(state) if next(taken) < RANDOM_ACTIONS else ()
            if not offers:
                return playing.default_action(self.ruleset, state)
            if prefers_costs:
                offers = [offer for offer in offers if offer.cost] or offers
            return any_action(offers[dice.below(len(offers))], dice)

        def timed_player(state: State) -> Action | None:
            offers = self.ruleset.engine.offers(state) if next(taken) < RANDOM_ACTIONS and dice.below(4) else ()
            return any_action(offers[dice.below(len(offers))], dice) if offers else None

        return record(self.ruleset, bet, seeds, player, timed_player, opening)

    def digests(self) -> list[str]:
        return [digest(played.stored) for played in self.rounds]

    def digests_in_another_process(self) -> list[str]:
        """Play the rounds in a new process, where a set of strings has another order, as it would on a worker."""
        given = json.dumps([sys.path, self.ruleset.document])
        done = subprocess.run([sys.executable, "-c", _ELSEWHERE], input=given, capture_output=True, text=True)
        if done.returncode:
            raise EngineError(f"Another process could not play it. {done.stderr}")
        return list(json.loads(done.stdout.splitlines()[-1]))

    def _bets(self) -> Iterator[tuple[Bet, Bet]]:
        """Go through the game's bets again and again, each time at another stake.

        Each pass has the bets that the engine lists, and then some other members of each of its families.
        """
        engine, rules, highest = self.ruleset.engine, self.ruleset.rules, self.ruleset.stakes.allowed[-1]
        at_highest, dice = engine.every_bet(rules, highest), Stream(Seeds(self.ruleset.hash, "members", 0))
        families = [(family, spread(family.values(rules), ROUNDS)) for family in engine.families]
        for stake in self._stakes():
            if not (bets := engine.every_bet(rules, stake)):
                raise EngineError(f"every_bet() gives no bet for a stake of {stake:,}.")
            yield from zip(bets, at_highest if len(at_highest) == len(bets) else bets, strict=True)
            for family, values in families:
                for value in dice.take(values, min(len(values), MEMBERS_PER_STAKE)):
                    yield family.bet(stake, value), family.bet(highest, value)

    def _stakes(self) -> Iterator[int]:
        """Yield the lowest stake, the highest and their neighbours, and then any stake at random."""
        allowed, dice = self.ruleset.stakes.allowed, Stream(Seeds(self.ruleset.hash, "stakes", 0))
        yield from (allowed[0], allowed[-1], *allowed[1:2], *allowed[-2:-1])
        while True:
            yield allowed[dice.below(len(allowed))]


def any_action(offer: Offer, dice: Stream) -> Action:
    """Choose one of the actions that an offer allows.

    A field takes one of its first two values half of the time. Otherwise a long range of free spins would always be
    played in one go.
    """
    ends = {name: min(len(values), 2) if dice.below(2) else len(values) for name, values in offer.values.items()}
    if not all(ends.values()):
        raise EngineError(f"An offer of {offer.action_type.__name__} allows no value. Leave it out instead.")
    return offer.action_type(**{name: offer.values[name][dice.below(end)] for name, end in ends.items()})


def print_digests(document: object) -> None:
    """Do the other process's part of `Sample.digests_in_another_process`."""
    print(json.dumps(Sample(ruleset.read(document)).digests()))
