"""A brand whose own wallet is still owed wins and a rollback when the upgrade comes."""

import asyncio
import json
import threading
from collections import Counter

from benchmarks.stand_ins.wallet import Wallet
from tests.support.brands import Operator, tomorrow
from tests.support.processes import eventually
from tests.support.upgrade.features import Feature
from tests.support.upgrade.playing import bet_on, play_out

OPENING_CENTS = 100_000
WIRE_UNITS_IN_A_CENT = 1000
TOKENS = {"owed": "wallet token of owed", "signed-out": "wallet token of signed-out"}
SURE_WIN = bet_on("respin-wheel")  # it has a stake on every spot


class OwnWallet(Feature):
    def __init__(self, past, servers):
        super().__init__(past, servers)
        self._wallet, self._moods, self._calls = Wallet(OPENING_CENTS * WIRE_UNITS_IN_A_CENT), {}, []
        self._wallet.mood = self._note_call
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._wallet.open(), loop).result()
        servers.callback(loop.call_soon_threadsafe, self._wallet.close)

    def commands(self):
        currencies = [{"code": "EUR", "decimals": 2}]
        document = {"slug": "vault", "name": "Vault", "currencies": currencies, "wallet": {"url": self._wallet.url}}
        return [["brand", "apply", self.past.write_file("vault", document)]]

    def prepare(self, applied):
        past = self.past
        self._wallet.trust(json.loads(applied)["wallet_public_key"])
        key = past.old.run("operator-key", "site", "--brand=vault").strip()
        past.callers["vault"] = operator = Operator(key, server=past.old.url)
        past.enrol("owed", "vault", wallet_token=TOKENS["owed"])
        past.opening_balances["owed"] = OPENING_CENTS
        self._grant = operator.grant(past.callers["owed"].id, expires_at=tomorrow())["id"]

    def play(self):
        play_out(self.past.callers["owed"], self.past.place("owed", SURE_WIN))
        self.past.rotate("owed")
        eventually(lambda: self._wallet.wins == 1)

    def leave_unfinished(self):
        """The wallet goes on answering for balances, so it is not taken to be down."""
        past, player = self.past, self.past.callers["owed"]
        self._moods = {"win": "fail", "rollback": "fail"}
        for bet in (SURE_WIN, {"game": "bingo", "free_rounds": self._grant}):
            play_out(player, past.place("owed", bet))
        past.open_bonus("owed", "golden-tiger")

        # This player's session ends, so the only copy of the token is the one kept for the rollback.
        leaver = past.session_for("signed-out", "vault", wallet_token=TOKENS["signed-out"])
        self._moods["bet"] = "drop"  # the wallet takes the stake, and its answer is lost
        assert leaver.bet().refusal == (503, "wallet_unavailable")
        del self._moods["bet"]
        assert leaver.send("DELETE", "sessions/current").status == 204
        eventually(lambda: any(kind == "rollback" for kind, _ in self._calls))

    def keep_answers(self):
        self.past.place("owed", SURE_WIN)  # its stake is taken, and no worker plays it
        assert self.past.callers["owed"].get("wallet").status == 200  # rounds show the balance that this one reads

    def check_at_rest(self, new):
        applied = Counter(each.kind for each in self._wallet.applied.values())
        assert (applied["win"], applied["rollback"]) == (1, 0)
        assert self._cents("signed-out") == OPENING_CENTS - 100
        assert [token for token in TOKENS.values() if new.tables_holding(token)] == []
        assert new.tables_holding("signed-out")  # the same search does find an external id
        self._moods = {}

    def _await_payment(self):
        """Wait until each stake that the wallet took has its win or its rollback."""

        def is_square():
            applied = Counter(each.kind for each in list(self._wallet.applied.values()))
            return applied["bet"] == applied["win"] + applied["rollback"]

        eventually(is_square)

    def play_on(self, new):
        player = self.past.callers["owed"]
        for bet in (SURE_WIN, {"game": "bingo", "free_rounds": self._grant}):
            play_out(player, player.post("rounds", bet)["id"])
        self._await_payment()

    def check_at_the_end(self, new, rounds):
        applied = self._wallet.applied.values()
        wins = {each.round: each.change // WIRE_UNITS_IN_A_CENT for each in applied if each.kind == "win"}
        assert wins == {round_["id"]: round_["payout"] for round_ in rounds["owed"]}
        assert self._cents("signed-out") == OPENING_CENTS
        assert {(call["supplier_user"], call["token"]) for _, call in self._calls} == set(TOKENS.items())
        (statement := self.past.files / "statement.csv").write_text(self._wallet.statement())
        assert "Differences: none" in new.run("wallet", "reconcile", "vault", statement)

    def _note_call(self, kind, call):
        self._calls.append((kind, call))
        return self._moods.get(kind, "")

    def _cents(self, name):
        return self._wallet.balances[name] // WIRE_UNITS_IN_A_CENT
