"""Live tables: one whose spin awaits a player's pick, and one whose spin awaits its beacon."""

from benchmarks.stand_ins.relay import Relay
from tests.support.upgrade.features import Feature
from tests.support.upgrade.playing import CHOICE, HOUR, REASON, ask, bet_live, reaching

_TILES = {"type": "tiles", "theme": "cash-hunt", "count": 4, "picker": "player"}
_PRIZES = [{"value": 1, "weight": 1}, {"value": 2, "weight": 1}]
# Every segment opens a game in which the player picks.
PICKING_WHEEL = {
    "kind": "wheel",
    "slug": "picking-wheel",
    "name": "Picking Wheel",
    "stake": {"min": 10, "max": 1000, "step": 10},
    "segments": ["a", "b", "c"],
    "spots": [{"id": spot, "odds": 0, "bonus": _TILES | {"prizes": _PRIZES}} for spot in "abc"],
    "respins": [],
    "top_slot": [],
    "max_odds": 100,
}
ON_THE_BEACON = {"game": "board-wheel", "bets": {"1": 10, "2": 10, "2-rolls": 10}}


class AwaitedPick(Feature):
    def commands(self):
        return [["rules", "publish", self.past.write_file("picking-wheel", PICKING_WHEEL)]]

    def prepare(self, _published):
        self.past.enrol("chooser", "operator", funds=1000)
        self.past.tables.append("picking-wheel")
        self.past.time_table("picking-wheel", betting=HOUR, spinning=1, picking=HOUR)

    def play(self):
        past = self.past
        self._round = past.bet_live("chooser", {"game": "picking-wheel", "bets": dict.fromkeys("abc", 10)})
        past.end_phase("picking-wheel")

    def leave_unfinished(self):
        self.past.await_phase("picking-wheel", "picking")
        reaching(self.past.callers["chooser"], self._round, "awaiting_pick")

    def check_at_rest(self, new):
        assert self.past.callers["chooser"].get(f"rounds/{self._round}")["next"]["options"] == 4

    def resume(self, new):
        chooser = self.past.callers["chooser"]
        ask(chooser, self._round, "pick", choice=CHOICE)
        self.past.end_phase("picking-wheel")
        settled = reaching(chooser, self._round, "settled")
        bonus = settled["outcome"]["bonus"]
        assert (bonus["choice"], settled["finished_by"]) == (CHOICE, None)
        assert settled["payout"] == 10 * (1 + bonus["prizes"][CHOICE])


class Beacon(Feature):
    def __init__(self, past, servers):
        super().__init__(past, servers)
        self._relay = servers.enter_context(Relay(secret=7))
        past.trust_chain(self._relay.chain.hash)

    def prepare(self):
        past, chain = self.past, self._relay.chain.hash
        past.enrol("beacon", "operator", funds=1000)
        past.tables.append("board-wheel")
        past.time_table("board-wheel", betting=2, spinning=1)
        past.staff.post("tables/table/board-wheel/beacon/", reason=REASON, relay_url=self._relay.url, chain=chain)
        self._switch("close")

    def play(self):
        self._signed = self._bet()

    def leave_unfinished(self):
        reaching(self.past.callers["beacon"], self._signed, "settled")
        self._relay.answer = lambda _round: None
        self._waiting = self._bet()

    def check_at_rest(self, new):
        assert self.past.callers["beacon"].get(f"rounds/{self._waiting}")["fairness"]["beacon"]["signature"] is None
        del self._relay.answer

    def play_on(self, new):
        self._later = self._bet()

    def check_at_the_end(self, new, rounds):
        beacons = {round_["id"]: round_["fairness"]["beacon"] for round_ in rounds["beacon"]}
        assert beacons.keys() == {self._signed, self._waiting, self._later}
        for beacon in beacons.values():
            assert beacon["signature"] == self._relay.signature(beacon["round"])

    def _bet(self):
        """The table is open for this spin alone. Its phases cannot be ended by hand, since a beacon has a time."""
        self._switch("open")
        round_id = bet_live(self.past.callers["beacon"], ON_THE_BEACON)["id"]
        self._switch("close")
        return round_id

    def _switch(self, action):
        self.past.staff.post(f"tables/table/board-wheel/{action}/", reason=REASON)
