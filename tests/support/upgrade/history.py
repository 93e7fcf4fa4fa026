"""Having a released commit write some of everything, and keeping what its API then answers."""

import json
import re
from dataclasses import dataclass
from uuid import uuid4

import psycopg

from casino.local.servers import Postgres
from tests.support.api import ADULT, Caller
from tests.support.processes import eventually
from tests.support.upgrade.answers import Answers
from tests.support.upgrade.generous import with_frequent_bonuses
from tests.support.upgrade.installation import Staff
from tests.support.upgrade.playing import (
    BETS,
    CHOICE,
    SLOTS,
    WHEELS,
    ask,
    at_rest,
    bet_on,
    play_out,
    reaching,
    to_verify,
)

PASSWORD = "a long password"
REGISTERED = ("regular", "excluded")  # few, because a password is slow to hash
ENROLLED = ("credited", "picking", "spinning", "waiting", "live", "limited")
PLAYERS = REGISTERED + ENROLLED
HOUR = 3600
REASON = "To have something to upgrade"


@dataclass(frozen=True)
class Keyed:
    """A request that was accepted, and the id of what it made."""

    who: str
    path: str
    body: dict
    key: str
    made: str


class History:
    """Its methods are the steps of `write`, and its attributes what the upgraded system is held to."""

    def __init__(self, old, files):
        self._old, self._files = old, files
        self.callers = {"anyone": Caller(server=old.url)}
        self.answers, self.keyed = Answers(self.callers), []
        self.rounds, self.entries = {}, {}  # by player
        self.receipts = {}  # by player and round

    def write(self):
        """It leaves the system stopped."""
        up = self._old.serve(CASINO_BONUS_EXPIRY_SECONDS="1")  # the workers keep the usual week
        self._appoint()
        self._sign_up()
        self._time_tables(betting=HOUR, spinning=1)
        worker = self._old.work()
        self._play_every_game()
        self._play_live()
        self._publish_generous_rules()
        self._settle_bonuses()
        self._protect()
        self._rotate("regular")
        self._old.run("checkpoint")
        # From here on, rounds and transfers are left for the new release to sign.
        self._play("regular", "bingo")
        self._leave_bonuses_open()
        self._leave_a_wheel_spinning()
        self._old.stop(worker)
        self._leave_work_undone()
        self._keep_answers()
        self._old.stop(up)

    def _appoint(self):
        staff, key, public_key = self._old.run_together(
            ["staff", "olive", "--role=operator"], ["operator-key", "crm"], ["checkpoint", "--print-key"]
        )
        self.staff_sign_in = "olive", re.search(r"Password: (\S+)", staff)[1]
        self.staff, self.public_key = Staff(self._old.url, *self.staff_sign_in), public_key.strip()
        self.callers["operator"] = Caller(key.strip(), server=self._old.url)

    def _sign_up(self):
        for name in REGISTERED:
            account = self._post("anyone", "players", username=name, password=PASSWORD, date_of_birth=ADULT)
            self.callers[name] = Caller(account["token"], account["id"], self._old.url)
        for name in ENROLLED:
            enrolled = self._post("operator", "operator/players", external_id=name, date_of_birth=ADULT)["id"]
            token = self._post("operator", f"operator/players/{enrolled}/sessions")["token"]
            self.callers[name] = Caller(token, enrolled, self._old.url)
            self._send_keyed("operator", f"operator/players/{enrolled}/credits", {"amount": 20_000, "reason": "Gift"})
        for name in PLAYERS:  # until it is claimed, its time would move at midnight
            self._post(name, "wallet/daily-bonus")
        token = self._post("operator", f"operator/players/{self.callers['credited'].id}/sessions")["token"]
        self.signed_out = Caller(token, server=self._old.url)
        assert self.signed_out.send("DELETE", "sessions/current").status == 204

    def _play_every_game(self):
        self._rotate("regular")
        for game in BETS:
            self._play("regular", game, rules_version=1)
        self._play("credited", "keno")

    def _play_live(self):
        bets = [self._bet_live("live", game) for game in WHEELS]
        for game in WHEELS:
            self._end_phase(game)
        for round_id in bets:
            reaching(self.callers["live"], round_id, "settled")

    def _publish_generous_rules(self):
        """And a checkpoint over what came before."""
        documents = {game: self.callers["anyone"].get(f"games/{game}")["rules"] for game in (*SLOTS, "money-wheel")}
        for game, document in documents.items():
            (self._files / f"{game}.json").write_text(json.dumps(with_frequent_bonuses(document)))
        publishing = (["rules", "publish", self._files / f"{game}.json"] for game in documents)
        self._old.run_together(*publishing, ["checkpoint"])

    def _settle_bonuses(self):
        player = self.callers["regular"]
        for game in (*SLOTS, "money-wheel"):
            play_out(player, self._open_bonus("regular", game))
        # Resuming renews a bonus for as long as the web's own setting says, which is a second.
        for game, action, finisher in (("golden-tiger", "finish", "support"), ("dragons-gold", "resume", "expiry")):
            round_id = self._open_bonus("regular", game)
            self.staff.post(f"rounds/roundrow/{round_id}/{action}/", reason=REASON, even_if_active="on")
            assert reaching(player, round_id, "settled")["finished_by"] == finisher

    def _protect(self):
        """It leaves `limited` room for one more bet of 100 today, and a raise that is not yet in force."""
        for limit, amount in (("stake/day", 300), ("loss/week", 5000), ("minutes/month", 600), ("stake/day", 9000)):
            assert self.callers["limited"].put(f"limits/{limit}", {"amount": amount}).status == 200
        for name in ("limited", "limited", "excluded"):
            self._play(name, "bingo")

    def _leave_bonuses_open(self):
        for game in ("golden-tiger", "money-wheel"):
            self._open_bonus("picking", game)
        for game in SLOTS:  # each carries something else from one free spin to the next
            player, round_id = self.callers["spinning"], self._open_bonus("spinning", game)
            ask(player, round_id, "pick", choice=CHOICE)
            reaching(player, round_id, "awaiting_spins")
            ask(player, round_id, "spins", through=2)
            assert len(reaching(player, round_id, "awaiting_spins")["outcome"]["bonus"]["spins"]) == 2
        self._unpicked = self._open_bonus("waiting", "fruit-fiesta")
        self._open_bonus("excluded", "wild-west-riches")
        self._post("excluded", "self-exclusion", days=30)

    def _leave_a_wheel_spinning(self):
        self._time_tables(betting=HOUR, spinning=HOUR)
        self._bet_live("live", "respin-wheel")
        self._end_phase("respin-wheel")
        self._await_phase("respin-wheel", "spinning")
        for game in ("money-wheel", "top-slot-wheel"):  # their next spins need a worker too
            self._await_phase(game, "betting")

    def _leave_work_undone(self):
        for game in ("bingo", "respin-wheel"):
            self._place("waiting", bet_on(game))
        ask(self.callers["waiting"], self._unpicked, "pick", choice=CHOICE)
        self._bet_live("live", "top-slot-wheel")
        for game in WHEELS:  # as if the upgrade took an hour
            self._end_phase(game)
        self._time_tables(betting=2, spinning=1)

    def _keep_answers(self):
        keep, keep_pages = self.answers.keep, self.answers.keep_pages
        self.games = self.callers["anyone"].everything("games")
        for game in self.games:
            for number in range(1, keep("anyone", f"games/{game['slug']}")["version"] + 1):
                keep("anyone", f"games/{game['slug']}/versions/{number}")
        for game in WHEELS:
            keep_pages("anyone", f"tables/{game}/spins")
            for number in range(1, keep("anyone", f"tables/{game}")["spin"] + 1):
                keep("anyone", f"tables/{game}/spins/{number}")
        self.checkpoints = keep_pages("anyone", "checkpoints")
        for name in PLAYERS:
            self._keep_answers_to(name)
        for each in self.keyed:
            if each.path == "rounds":
                keep(each.who, f"rounds?key={each.key}")

    def _keep_answers_to(self, name):
        keep, keep_pages, player = self.answers.keep, self.answers.keep_pages, self.callers[name]
        for path in ("me", "wallet", "limits", "seeds", "seeds/history", "rounds?open=true", "rounds/export"):
            keep(name, path)
        keep("operator", f"operator/players/{player.id}")
        keep_pages("operator", f"operator/players/{player.id}/rounds")
        self.entries[name] = keep_pages(name, "wallet/entries?limit=10")
        self.rounds[name] = keep_pages(name, "rounds?limit=10")
        for round_ in self.rounds[name]:
            keep(name, path := f"rounds/{round_['id']}")
            keep(name, f"{path}/events")
            if player.get(f"{path}/receipt").status == 200:
                self.receipts[name, round_["id"]] = keep(name, f"{path}/receipt")
            if round_["fairness"]["server_seed"]:
                keep("anyone", "verify", to_verify(round_))

    def _post(self, who, path, **body):
        answer = self.callers[who].post(path, body)
        assert answer.status in (200, 201), answer.body
        return answer.body

    def _send_keyed(self, who, path, body):
        answer = self.callers[who].post(path, body, key=(key := str(uuid4())))
        assert answer.status in (201, 202), answer.body
        self.keyed.append(Keyed(who, path, body, key, answer["id"]))
        return answer["id"]

    def _place(self, who, bet):
        return self._send_keyed(who, "rounds", bet)

    def _play(self, who, game, **more):
        play_out(self.callers[who], self._place(who, bet_on(game, **more)))

    def _open_bonus(self, who, game):
        for _ in range(100):  # over a quarter of rounds open one
            round_ = at_rest(self.callers[who], self._place(who, bet_on(game)))
            if round_["status"] == "awaiting_pick":
                return round_["id"]
        raise AssertionError(f"{game} opened no bonus")

    def _rotate(self, who):
        self._post(who, "seeds/rotate", client_seed=f"crème brûlée {uuid4().hex}")

    def _bet_live(self, who, game):
        return self._place(who, bet_on(game, table_spin=self._await_phase(game, "betting")["spin"]))

    def _await_phase(self, game, phase):
        anyone = self.callers["anyone"]
        return eventually(lambda: (spin := anyone.get(f"tables/{game}").body).get("phase") == phase and spin)

    def _time_tables(self, *, betting, spinning):
        """It also makes the web read each table again."""
        seconds = {"betting_seconds": betting, "spinning_seconds": spinning, "picking_seconds": 1, "settled_seconds": 1}
        for game in WHEELS:
            self.staff.post(f"tables/table/{game}/timings/", reason=REASON, **seconds)

    def _end_phase(self, game):
        """Phases last an hour and are ended by hand, so that no bet races a clock. Only SQL can do that."""
        ending = "UPDATE tables_spin SET ends_at = now(), due_at = now() WHERE table_id = %s AND phase <> 'settled'"
        postgres = Postgres(self._old.data)
        with psycopg.connect(postgres.url(postgres.SUPERUSER)) as database:
            assert database.execute(ending, [game]).rowcount == 1
