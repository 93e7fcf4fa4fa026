"""A round of blackjack whose cards the test chooses."""

import secrets
from unittest.mock import patch

from tests.support.api import new_player
from tests.support.play import play_while_pending

DOUBLE, SPLIT, STAND = ({"type": name} for name in ("double", "split", "stand"))
STAKE = 100

# The first server seed, counting from 0, that deals these ranks: 8 and 8 to the player, 6 and ten to the dealer, and
# then 3, ten, ten and ten. So a split and a double stake 300 in all, the hands are 21 and 18, and the dealer busts.
SEED = f"{2796318:064x}"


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
