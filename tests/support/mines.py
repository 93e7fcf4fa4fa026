"""A round of Mines, whose mines the test knows."""

import secrets
from unittest.mock import patch

from games.sdk.stream import Seeds, Stream
from tests.support.api import new_player
from tests.support.play import play_while_pending

CASH_OUT = {"type": "cash_out"}
STAKE = 200


def opening(tile):
    return {"type": "open", "tile": tile}


class Mines:
    """A new player's first round. Tile 0 is safe, and no mine's number is one that a round shows for another reason."""

    def __init__(self, server=None, play=True):
        while True:
            self.seeds = Seeds(secrets.token_hex(32), "mines", 0)
            self.mines = sorted(Stream(self.seeds).take(range(25), 3))
            if self.mines[0] > 5:
                break
        server_seeds = iter([self.seeds.server_seed, secrets.token_hex(32)])
        with (
            patch("games.seeds.vault.new_server_seed", lambda: next(server_seeds)),
            patch("games.seeds.operations.new_client_seed", lambda: "mines"),
        ):
            self.player = new_player(server=server)
        self.id = self.bet()["id"]
        if play:
            play_while_pending(self.id)

    def bet(self, key="first"):
        return self.player.bet(STAKE, "mines", selection={"mines": 3}, key=key)

    def send(self, step, action, **options):
        return self.player.post(f"rounds/{self.id}/actions", {"step": step, "action": action}, **options)

    def take(self, *actions):
        for action in actions:
            assert self.send(self.round["next"]["step"], action).status == 202
            play_while_pending(self.id)
        return self.round

    @property
    def round(self):
        return self.player.get(f"rounds/{self.id}").body

    @property
    def events(self):
        return self.player.everything(f"rounds/{self.id}/events")

    def assert_paid_once(self, payout):
        assert (self.round["status"], self.round["payout"]) == ("settled", payout)
        entries = [entry["amount"] for entry in self.player.everything("wallet/entries") if entry["round"] == self.id]
        assert entries == [*[payout] * bool(payout), -STAKE]
