"""A brand with two currencies, free rounds, Mines, machines with reel strips, a webhook and signed totals."""

import json
from collections import Counter

from standardwebhooks import Webhook

from tests.support.api import Caller
from tests.support.brands import CURRENCIES, Operator, tomorrow
from tests.support.endpoint import Receiver
from tests.support.processes import eventually
from tests.support.upgrade.answers import differences
from tests.support.upgrade.features import Feature
from tests.support.upgrade.playing import ask, at_rest, bet_on, play_out, reaching

GAMES = ["bingo", "gem-quarry", "hanabi", "harbour-lights", "jade-paths", "mines", "plinko"]
MINES = {"game": "mines", "stake": 100, "selection": {"mines": 1}}
PLINKO = {"game": "plinko", "stake": 100, "selection": {"rows": 8, "risk": "low"}}
BOUGHT_BONUS = {"game": "jade-paths", "stake": 1250, "selection": {"buy": True}}


class Brand(Feature):
    def __init__(self, past, servers):
        super().__init__(past, servers)
        self._webhook = servers.enter_context(Receiver())
        self._keyed = []

    def commands(self):
        document = {
            "slug": "acme",
            "name": "Açme",
            "currencies": CURRENCIES,
            "games": GAMES,
            "origins": ["https://acme.example"],
            "theme": {"accent": "#0a7d5c"},
            "webhook": {"url": self._webhook.url},
        }
        self._file = self.past.write_file("acme", document)
        return [["brand", "apply", self._file]]

    def prepare(self, applied):
        past, self._secret = self.past, json.loads(applied)["webhook_secret"]
        key, shown = past.old.run_together(["operator-key", "site", "--brand=acme"], ["brand", "show", "acme"])
        self._shown = json.loads(shown)
        past.callers["acme"] = self._operator = Operator(key.strip(), server=past.old.url)
        for name, currency in (("gold", "GC"), ("sweeps", "SC")):
            past.enrol(name, "acme", currency=currency, locale="pt-BR")
            self._send_keyed(name, "credits", amount=20_000, currency=currency, reason="Gift")
        self._send_keyed("gold", "credits", amount=777, currency="SC", reason="A second wallet")
        self._send_keyed("sweeps", "debits", amount=250, currency="SC", reason="Shop")
        grant = {"game": "bingo", "stake": 100, "count": 3, "currency": "SC", "expires_at": tomorrow()}
        self._grant, self._withdrawn = (self._send_keyed("sweeps", "free-rounds", **grant) for _ in range(2))
        assert self._operator.send("DELETE", self._path("sweeps", f"free-rounds/{self._withdrawn}")).status == 200

    def play(self):
        past, gold = self.past, self.past.callers["gold"]
        machines = [{"game": game, "stake": 100} for game in ("hanabi", "harbour-lights", "gem-quarry")]
        for bet in (*machines, BOUGHT_BONUS, PLINKO, MINES):
            play_out(gold, past.place("gold", bet))
        for bet in (bet_on("bingo"), self._free_round(self._grant)):
            play_out(past.callers["sweeps"], past.place("sweeps", bet))
        for name in ("gold", "sweeps"):
            past.rotate(name)
        eventually(lambda: len(self._webhook.taken) >= len(self._operator.feed()[0]))

    def leave_unfinished(self):
        past, gold = self.past, self.past.callers["gold"]
        self._webhook.status, already_sent = 503, len(self._webhook.requests)
        self._mines = self._open_a_safe_tile()
        bought = past.place("gold", BOUGHT_BONUS)
        reaching(gold, bought, "awaiting_spins")
        ask(gold, bought, "spins", through=2)
        assert len(reaching(gold, bought, "awaiting_spins")["outcome"]["free_spins"]) == 2
        self._refused = self._send_keyed("gold", "credits", amount=5, currency="GC", reason="Its webhook is refused")
        eventually(lambda: any(self._refused.encode() in body for _, body, _ in self._webhook.requests[already_sent:]))

    def keep_answers(self):
        past, keep = self.past, self.past.answers.keep
        past.place("sweeps", self._free_round(self._grant))  # no worker plays it
        self._send_keyed("sweeps", "credits", amount=5, currency="SC", reason="Its webhook is never tried")
        self._old_items, self._cursor = self._operator.feed()
        self._day = self._old_items[0]["created_at"][:10]
        keep("acme", "operator/feed?limit=1000")
        keep("acme", f"operator/feed?after={self._cursor}")
        keep("acme", self._path("sweeps", "free-rounds"))
        keep("acme", f"operator/rounds/{self._mines}")
        assert set(keep("acme", f"operator/totals?day={self._day}")["signed"]["totals"]) == {"GC", "SC"}
        self._launch = self._operator.launch(past.callers["gold"].id, currency="SC")["url"].partition("#launch=")[2]

    def check_at_rest(self, new):
        assert list(differences(self._shown, json.loads(new.run("brand", "show", "acme")), "acme")) == []
        assert [game["slug"] for game in self.past.callers["gold"].everything("games")] == GAMES
        for path, body, key, made in self._keyed:
            assert self._operator.post(path, body, key=key)["id"] == made
        launched = self.past.callers["anyone"].post("sessions/launch", {"brand": "acme", "code": self._launch})
        assert Caller(launched["token"], server=new.url).balance == 777
        assert self._operator.get(f"operator/players/{self.past.callers['regular'].id}").status == 404
        assert self._refused not in {item["id"] for item in self._webhook.taken}
        self._webhook.status = 204

    def play_on(self, new):
        gold, sweeps = self.past.callers["gold"], self.past.callers["sweeps"]
        mines = gold.get(f"rounds/{self._mines}").body
        assert (mines["outcome"]["opened"], mines["payout"]) == ([7], 103)  # 99% of 25/24, rounded down
        play_out(sweeps, sweeps.post("rounds", self._free_round(self._grant))["id"])
        for grant in (self._grant, self._withdrawn):
            assert sweeps.post("rounds", self._free_round(grant)).refusal == (409, "no_free_rounds")
        for bet in (MINES, PLINKO, BOUGHT_BONUS):
            play_out(gold, gold.post("rounds", bet)["id"])

    def check_at_the_end(self, new, rounds):
        ours = rounds["gold"] + rounds["sweeps"]
        items = self._old_items + self._operator.feed(self._cursor)[0]
        settled = [item["id"] for item in items if item["type"] == "round.settled"]
        assert sorted(settled) == sorted(round_["id"] for round_ in ours)
        eventually(lambda: {item["id"] for item in self._webhook.taken} == {item["id"] for item in items})
        delivered = {item["id"]: item for item in self._webhook.taken}
        assert [change for item in items for change in differences(item, delivered[item["id"]], item["id"])] == []
        for _, body, headers in self._webhook.requests:
            Webhook(self._secret).verify(body, headers)
        assert self._signed_totals({round_["settled_at"][:10] for round_ in ours}) == _totals_of(ours)

    def _signed_totals(self, days):
        totals = Counter()
        for day in days:
            for currency, book in self._operator.get(f"operator/totals?day={day}")["signed"]["totals"].items():
                for game, figures in book.get("games", {}).items():
                    totals.update({(currency, game, figure): amount for figure, amount in figures.items()})
        return totals

    def _open_a_safe_tile(self):
        gold = self.past.callers["gold"]
        for _ in range(20):  # one tile in 25 is the mine
            round_id = at_rest(gold, self.past.place("gold", MINES))["id"]
            ask(gold, round_id, "actions", step=0, action={"type": "open", "tile": 7})
            if at_rest(gold, round_id)["status"] == "awaiting_action":
                return round_id
        raise AssertionError("Every tile was a mine")

    def _free_round(self, grant):
        return {"game": "bingo", "free_rounds": grant}

    def _path(self, name, route):
        return f"operator/players/{self.past.callers[name].id}/{route}"

    def _send_keyed(self, name, route, **body):
        path, key = self._path(name, route), f"request {len(self._keyed)}"
        answer = self._operator.post(path, body, key=key)
        assert answer.status == 201, answer.body
        self._keyed.append((path, body, key, answer["id"]))
        return answer["id"]


def _totals_of(rounds):
    totals = Counter()
    for round_ in rounds:
        prefix = "free_" if round_["free_rounds"] else ""
        for figure, amount in (("rounds", 1), ("staked", round_["stake"]), ("paid", round_["payout"])):
            totals[round_["currency"], round_["game"], prefix + figure] += amount
    return totals
