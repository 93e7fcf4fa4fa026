"""Blackjack for tests: its rules, rounds whose cards the test chooses, and players who play badly."""

import random
import secrets
from functools import cache
from unittest.mock import patch

from games.engines.blackjack import ENGINE
from games.engines.blackjack.cards import DECK
from games.sdk import playing, ruleset
from games.sdk.stream import Seeds
from tests.support.api import new_player
from tests.support.play import play_while_pending
from tests.support.slots import shipped_document

DOCUMENT = shipped_document("blackjack")
DOUBLE, SPLIT, STAND = ({"type": name} for name in ("double", "split", "stand"))
STAKE = 100

# The first server seed, counting from 0, that deals these ranks: 8 and 8 to the player, 6 and ten to the dealer, and
# then 3, ten, ten and ten. So a split and a double stake 300 in all, the hands are 21 and 18, and the dealer busts.
SEED = f"{2796318:064x}"


@cache
def blackjack(**changes):
    """Return the shipped rules with these changes. They are priced only if a test asks for their sheet."""
    return ruleset.read(DOCUMENT | changes)


class StackedDeck:
    """A stream that deals the given cards in order, and whose seal is always the same."""

    def __init__(self, cards, cursor):
        self.cards, self.cursor = cards, cursor

    def below(self, count):
        assert count == 52
        self.cursor += 1
        return DECK.index(self.cards[self.cursor - 1])

    def seal(self, numbers):
        return "seal"


def history(rules, cards, actions=""):
    """Deal these cards and take these actions, both given as words. Return each event with the state after it."""
    state, left, steps = playing.start(rules, {"stake": 100}), actions.split(), []
    while state.turn.name == "DRAW" or left:
        if state.turn.name == "DRAW":
            events = ENGINE.decide(rules.rules, state, StackedDeck(cards.split(), state.cursor))
        else:
            events = ENGINE.accept(state, ENGINE.actions[left.pop(0)]())
        for event in events:
            state = ENGINE.evolve(state, event)
            steps.append((event, state))
    return steps


def preferring(*types):
    """Return a player who takes the first of these actions that is open, and otherwise plays as if absent."""

    def player(state):
        offered = {offer.action_type.type for offer in ENGINE.offers(state)}
        return next((ENGINE.actions[each]() for each in types if each in offered), ENGINE.default_action(state))

    return player


def at_random(seed):
    chance = random.Random(seed)
    return lambda state: chance.choice(ENGINE.offers(state)).action_type()


def rounds_played(rules, player, count):
    """Return the last states of seeded rounds, each with a first stake of 100."""
    opening = playing.start(rules, {"stake": 100})
    return [playing.play(rules, opening, Seeds("7" * 64, "blackjack", nonce), player) for nonce in range(count)]


class Blackjack:
    """A new player's first round, waiting for the player's first action."""

    def __init__(self, make_player=new_player):
        server_seeds = iter([SEED, secrets.token_hex(32)])
        with (
            patch("games.seeds.vault.new_server_seed", lambda: next(server_seeds)),
            patch("games.seeds.operations.new_client_seed", lambda: "cards"),
        ):
            self.player = make_player()
        self.id = play_while_pending(self.player.bet(STAKE, "blackjack")["id"])

    def send(self, step, action):
        return self.player.post(f"rounds/{self.id}/actions", {"step": step, "action": action})

    def take(self, *actions):
        for action in actions:
            assert (answer := self.send(self.round["next"]["step"], action)).status in (200, 202), answer.body
            play_while_pending(self.id)
        return self.round

    @property
    def round(self):
        return self.player.get(f"rounds/{self.id}").body

    @property
    def event_types(self):
        return [event["type"] for event in self.player.everything(f"rounds/{self.id}/events")]

    @property
    def entries(self):
        """The amounts that the round has moved, oldest first."""
        return [
            each["amount"] for each in reversed(self.player.everything("wallet/entries")) if each["round"] == self.id
        ]
