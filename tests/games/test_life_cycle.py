"""A seeded walk through all that can happen to rounds, beside a model that knows what each must pay."""

import random
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import pytest

from casino.core import clock
from casino.core.sql import send
from games.rounds import support
from games.rounds.models import RoundRow
from games.sdk import ruleset
from games.sdk.stream import Seeds
from games.seeds import restores
from games.seeds.vault import read_server_seed
from ledger.models import Wallet
from tests.support.api import new_player
from tests.support.play import command, play_all
from tests.support.slots import GENEROUS, played_straight_through, publish_rules
from tests.support.vectors import bingo_rules


class Killed(BaseException):
    pass


@dataclass
class Bet:
    player: object
    request: dict
    key: str
    id: str
    rules: object
    seeds: Seeds
    choice: int | None = None

    def outcome(self):
        return played_straight_through(self.rules, self.seeds, self.choice or 0, self.request["stake"])


class Walk:
    def __init__(self, seed, monkeypatch):
        self.random, self.monkeypatch = random.Random(seed), monkeypatch
        monkeypatch.setattr("games.seeds.vault.new_server_seed", lambda: self.random.randbytes(32).hex())
        monkeypatch.setattr("games.seeds.operations.new_client_seed", lambda: "model")
        self.players, self.bets, self.seen = [new_player() for _ in range(3)], [], set()
        self.nonces = {player.id: 0 for player in self.players}
        self.rules = {"bingo": ruleset.read(bingo_rules())}
        self.publish()

    def open_bets(self):
        still_open = {str(each) for each in RoundRow.objects.filter(settled_at=None).values_list("id", flat=True)}
        return [bet for bet in self.bets if bet.id in still_open]

    def some_bet(self):
        return self.random.choice(self.open_bets() or self.bets)

    def bet(self):
        player, key = self.random.choice(self.players), f"key-{len(self.bets)}"
        request = {"game": self.random.choice(["generous"] * 5 + ["bingo"]), "stake": self.random.choice([10, 50])}
        blocked = any(bet.player is player and bet.request["game"] == request["game"] for bet in self.open_bets())
        placed = player.post("rounds", request, key=key)
        assert placed.body.get("code") == ("round_open" if blocked else None)
        if not blocked:
            committed = placed["fairness"]["server_seed_hash"]
            seeds = Seeds(read_server_seed(committed), "model", self.nonces[player.id])
            self.nonces[player.id] += 1
            self.bets.append(Bet(player, request, key, placed["id"], self.rules[request["game"]], seeds))

    def retry(self):
        bet = self.random.choice(self.bets)
        assert bet.player.post("rounds", bet.request, key=bet.key)["id"] == bet.id

    def pick(self):
        bet, choice = self.some_bet(), self.random.randrange(3)
        answer = bet.player.post(f"rounds/{bet.id}/pick", {"choice": choice})
        self.seen.add(answer.body.get("code", "picked"))
        if answer.status < 400:
            assert bet.choice in (None, choice)
            bet.choice = choice

    def spins(self):
        bet = self.some_bet()
        answer = bet.player.post(f"rounds/{bet.id}/spins", {"through": self.random.randint(1, 4)})
        assert answer.body.get("code") in (None, "wrong_state")

    def rotate(self):
        player = self.random.choice(self.players)
        blocked = any(bet.player is player for bet in self.open_bets())
        assert player.post("seeds/rotate").status == (409 if blocked else 200)
        self.nonces[player.id] *= blocked

    def publish(self):
        features = {"max_spins": self.random.randint(3, 6), "sticky_wilds": self.random.random() < 0.5}
        document = GENEROUS | {"free_spins": GENEROUS["free_spins"] | features}
        publish_rules(document)
        self.rules["generous"] = ruleset.read(document)

    def help(self):
        action = self.random.choice([support.resume, support.resume, support.finish])
        action(round_id=UUID(self.some_bet().id), staff="desk", reason="model", now=clock.now())

    def work(self):
        play_all()

    def crash(self):
        """A worker dies with all of a batch written and none of it committed."""

        def send_and_die(*statements):
            send(*statements)
            raise Killed

        with self.monkeypatch.context() as patched:
            patched.setattr(restores, "commit", send_and_die)
            try:
                play_all()
            except Killed:
                self.seen.add("crash")

    def check_the_books(self):
        still_open = {bet.id for bet in self.open_bets()}
        for player in self.players:
            bets = [bet for bet in self.bets if bet.player is player]
            won = sum(bet.outcome()["payout"] for bet in bets if bet.id not in still_open)
            assert Wallet.objects.get(id=player.id).balance == 10_000 - sum(bet.request["stake"] for bet in bets) + won


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_every_round_pays_what_its_seeds_say(casino, monkeypatch, seed):
    walk = Walk(seed, monkeypatch)
    weights = {
        "bet": 14,
        "work": 7,
        "pick": 4,
        "spins": 4,
        "retry": 1,
        "rotate": 1,
        "publish": 0.5,
        "crash": 1,
        "help": 0.7,
    }
    walk.bet()
    for number, step in enumerate(walk.random.choices(list(weights), list(weights.values()), k=400)):
        getattr(walk, step)()
        if number % 20 == 0:
            walk.check_the_books()
            assert command("rebuild", "--check")[0] == 0

    play_all()
    play_all(clock.now() + timedelta(days=8))
    assert walk.open_bets() == []
    walk.check_the_books()
    for bet in walk.bets:
        assert bet.player.get(f"rounds/{bet.id}")["outcome"] == bet.outcome()
    assert command("audit")[0] == 0
    assert walk.seen >= {"picked", "already_chosen", "wrong_state", "crash"}
