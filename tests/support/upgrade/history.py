"""Having a released commit write some of everything, and keeping what its API then answers."""

import json
import re
from dataclasses import dataclass
from itertools import chain
from uuid import uuid4

from tests.support.api import ADULT, Caller
from tests.support.processes import eventually
from tests.support.upgrade.answers import Answers
from tests.support.upgrade.generous import with_frequent_bonuses
from tests.support.upgrade.installation import Staff
from tests.support.upgrade.playing import (
    BETS,
    CHOICE,
    HOUR,
    REASON,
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


@dataclass(frozen=True)
class Keyed:
    """A request that was accepted, and the id of what it made."""

    who: str
    path: str
    body: dict
    key: str
    made: str


class History:
    """What a release wrote. The upgraded system is held to its attributes, and features use its public methods."""

    def __init__(self, old, files, features, servers):
        self.old, self.files = old, files
        self.callers = {"anyone": Caller(server=old.url)}
        self.answers, self.keyed = Answers(self.callers), []
        self.rounds, self.entries = {}, {}  # by player
        self.receipts = {}  # by player and round
        self.operators = dict.fromkeys(REGISTERED, "operator")  # the caller who has each player's brand's key
        self.opening_balances = {}  # of the players whose coins are in an operator's own wallet
        self.tables, self.trusted_chains = list(WHEELS), []
        self.features = [feature(self, servers) for feature in features]

    @property
    def players(self):
        return list(self.operators)

    def write(self):
        """It leaves the system stopped."""
        up = self.old.serve(CASINO_BONUS_EXPIRY_SECONDS="1")  # the workers keep the usual week
        self._appoint()
        self._sign_up()
        self._time_tables(betting=HOUR, spinning=1)
        for feature, printed in self._printed.items():
            feature.prepare(*printed)
        worker = self.old.work()
        for feature in self.features:
            feature.play()
        self._play_every_game()
        self._play_live()
        self._publish_generous_rules()
        self._settle_bonuses()
        self._protect()
        self.rotate("regular")
        self.old.run("checkpoint")
        # From here on, rounds and transfers are left for the new release to sign.
        self._play("regular", "bingo")
        self._leave_bonuses_open()
        self._leave_a_wheel_spinning()
        for feature in self.features:
            feature.leave_unfinished()
        self.old.stop(worker)
        self._leave_work_undone()
        for feature in self.features:
            feature.keep_answers()
        self._keep_answers()
        self.old.stop(up)

    def _appoint(self):
        ours = [["staff", "olive", "--role=operator"], ["operator-key", "crm"], ["checkpoint", "--print-key"]]
        theirs = {feature: feature.commands() for feature in self.features}
        staff, key, public_key, *printed = self.old.run_together(*ours, *chain(*theirs.values()))
        self._printed = {feature: [printed.pop(0) for _ in commands] for feature, commands in theirs.items()}
        self.staff_sign_in = "olive", re.search(r"Password: (\S+)", staff)[1]
        self.staff, self.public_key = Staff(self.old.url, *self.staff_sign_in), public_key.strip()
        self.callers["operator"] = Caller(key.strip(), server=self.old.url)

    def _sign_up(self):
        for name in REGISTERED:
            account = self._post("anyone", "players", username=name, password=PASSWORD, date_of_birth=ADULT)
            self.callers[name] = Caller(account["token"], account["id"], self.old.url)
        for name in ENROLLED:
            self.enrol(name, "operator", funds=20_000)
        for name in REGISTERED:
            self._claim_daily_bonus(name)
        token = self._post("operator", f"operator/players/{self.callers['credited'].id}/sessions")["token"]
        self.signed_out = Caller(token, server=self.old.url)
        assert self.signed_out.send("DELETE", "sessions/current").status == 204

    def _play_every_game(self):
        self.rotate("regular")
        for game in BETS:
            self._play("regular", game, rules_version=1)
        self._play("credited", "keno")

    def _play_live(self):
        bets = [self.bet_live("live", bet_on(game)) for game in WHEELS]
        for game in WHEELS:
            self.end_phase(game)
        for round_id in bets:
            reaching(self.callers["live"], round_id, "settled")

    def _publish_generous_rules(self):
        """And a checkpoint over what came before."""
        documents = {game: self.callers["anyone"].get(f"games/{game}")["rules"] for game in (*SLOTS, "money-wheel")}
        files = [self.write_file(game, with_frequent_bonuses(document)) for game, document in documents.items()]
        publishing = (["rules", "publish", file] for file in files)
        self.old.run_together(*publishing, ["checkpoint"])

    def _settle_bonuses(self):
        player = self.callers["regular"]
        for game in (*SLOTS, "money-wheel"):
            play_out(player, self.open_bonus("regular", game))
        # Resuming renews a bonus for as long as the web's own setting says, which is a second.
        for game, action, finisher in (("golden-tiger", "finish", "support"), ("dragons-gold", "resume", "expiry")):
            round_id = self.open_bonus("regular", game)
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
            self.open_bonus("picking", game)
        for game in SLOTS:  # each carries something else from one free spin to the next
            player, round_id = self.callers["spinning"], self.open_bonus("spinning", game)
            ask(player, round_id, "pick", choice=CHOICE)
            reaching(player, round_id, "awaiting_spins")
            ask(player, round_id, "spins", through=2)
            assert len(reaching(player, round_id, "awaiting_spins")["outcome"]["bonus"]["spins"]) == 2
        self._unpicked = self.open_bonus("waiting", "fruit-fiesta")
        self.open_bonus("excluded", "wild-west-riches")
        self._post("excluded", "self-exclusion", days=30)

    def _leave_a_wheel_spinning(self):
        self._time_tables(betting=HOUR, spinning=HOUR)
        self.bet_live("live", bet_on("respin-wheel"))
        self.end_phase("respin-wheel")
        self.await_phase("respin-wheel", "spinning")
        for game in ("money-wheel", "top-slot-wheel"):  # their next spins need a worker too
            self.await_phase(game, "betting")

    def _leave_work_undone(self):
        for game in ("bingo", "respin-wheel"):
            self.place("waiting", bet_on(game))
        ask(self.callers["waiting"], self._unpicked, "pick", choice=CHOICE)
        self.bet_live("live", bet_on("top-slot-wheel"))
        for game in WHEELS:  # as if the upgrade took an hour
            self.end_phase(game)
        self._time_tables(betting=2, spinning=1)

    def _keep_answers(self):
        keep, keep_pages = self.answers.keep, self.answers.keep_pages
        self.games = self.callers["anyone"].everything("games")
        for game in self.games:
            for number in range(1, keep("anyone", f"games/{game['slug']}")["version"] + 1):
                keep("anyone", f"games/{game['slug']}/versions/{number}")
        for game in self.tables:
            keep_pages("anyone", f"tables/{game}/spins")
            for number in range(1, keep("anyone", f"tables/{game}")["spin"] + 1):
                keep("anyone", f"tables/{game}/spins/{number}")
        self.checkpoints = keep_pages("anyone", "checkpoints")
        with self.old.database() as database:
            [(self.wallets,)] = database.execute("SELECT count(*) FROM ledger_wallet")
        for name in self.players:
            self._keep_answers_to(name)
        for each in self.keyed:
            if each.path == "rounds":
                keep(each.who, f"rounds?key={each.key}")

    def _keep_answers_to(self, name):
        keep, keep_pages, player = self.answers.keep, self.answers.keep_pages, self.callers[name]
        for path in ("me", "wallet", "limits", "seeds", "seeds/history", "rounds?open=true", "rounds/export"):
            keep(name, path)
        keep(self.operators[name], f"operator/players/{player.id}")
        keep_pages(self.operators[name], f"operator/players/{player.id}/rounds")
        self.entries[name] = keep_pages(name, "wallet/entries?limit=10")
        self.rounds[name] = keep_pages(name, "rounds?limit=10")
        for round_ in self.rounds[name]:
            keep(name, path := f"rounds/{round_['id']}")
            keep(name, f"{path}/events")
            if player.get(f"{path}/receipt").status == 200:
                self.receipts[name, round_["id"]] = keep(name, f"{path}/receipt")
            if round_["fairness"]["server_seed"]:
                keep("anyone", "verify", to_verify(round_))

    def write_file(self, name, document):
        (file := self.files / f"{name}.json").write_text(json.dumps(document))
        return file

    def trust_chain(self, chain_hash):
        self.trusted_chains.append(chain_hash)
        self.old.configure(CASINO_TRUSTED_CHAINS=",".join(self.trusted_chains))

    def session_for(self, name, operator, **session):
        """Enrol a player with an operator's key, and return a caller who has a session of theirs."""
        player_id = self._post(operator, "operator/players", external_id=name, date_of_birth=ADULT)["id"]
        token = self._post(operator, f"operator/players/{player_id}/sessions", **session)["token"]
        return Caller(token, player_id, self.old.url)

    def enrol(self, name, operator, funds=0, **session):
        """Add a player whose answers are kept, and whose rounds are checked."""
        self.callers[name], self.operators[name] = self.session_for(name, operator, **session), operator
        if funds:
            path = f"operator/players/{self.callers[name].id}/credits"
            self._send_keyed(operator, path, {"amount": funds, "reason": "Gift"})
        if operator == "operator":
            self._claim_daily_bonus(name)

    def _claim_daily_bonus(self, name):
        """Until it is claimed, the time at which it is next due would move at midnight."""
        self._post(name, "wallet/daily-bonus")

    def _post(self, who, path, **body):
        answer = self.callers[who].post(path, body)
        assert answer.status in (200, 201), answer.body
        return answer.body

    def _send_keyed(self, who, path, body):
        answer = self.callers[who].post(path, body, key=(key := str(uuid4())))
        assert answer.status in (201, 202), answer.body
        self.keyed.append(Keyed(who, path, body, key, answer["id"]))
        return answer["id"]

    def place(self, who, bet):
        return self._send_keyed(who, "rounds", bet)

    def _play(self, who, game, **more):
        play_out(self.callers[who], self.place(who, bet_on(game, **more)))

    def open_bonus(self, who, game):
        for _ in range(100):  # over a quarter of rounds open one
            round_ = at_rest(self.callers[who], self.place(who, bet_on(game)))
            if round_["status"] == "awaiting_pick":
                return round_["id"]
        raise AssertionError(f"{game} opened no bonus")

    def rotate(self, who):
        self._post(who, "seeds/rotate", client_seed=f"crème brûlée {uuid4().hex}")

    def bet_live(self, who, bet):
        return self.place(who, bet | {"table_spin": self.await_phase(bet["game"], "betting")["spin"]})

    def await_phase(self, game, phase):
        anyone = self.callers["anyone"]
        return eventually(lambda: (spin := anyone.get(f"tables/{game}").body).get("phase") == phase and spin)

    def _time_tables(self, *, betting, spinning):
        for game in WHEELS:
            self.time_table(game, betting=betting, spinning=spinning)

    def time_table(self, game, *, betting, spinning, picking=1):
        """Set the length of a table's phases. This also makes the web process read the table again."""
        phases = {"betting": betting, "spinning": spinning, "picking": picking, "settled": 1}
        fields = {f"{phase}_seconds": seconds for phase, seconds in phases.items()}
        self.staff.post(f"tables/table/{game}/timings/", reason=REASON, **fields)

    def end_phase(self, game):
        """Phases last an hour and are ended by hand, so that no bet races a clock. Only SQL can do that."""
        ending = "UPDATE tables_spin SET ends_at = now(), due_at = now() WHERE table_id = %s AND phase <> 'settled'"
        with self.old.database() as database:
            assert database.execute(ending, [game]).rowcount == 1
