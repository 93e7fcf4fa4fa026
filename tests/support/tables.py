"""Wheels that land where a test needs them to, and a table run by hand."""

import hashlib
import secrets
from datetime import timedelta
from unittest.mock import patch

import msgspec
from django.db import transaction
from django.test import override_settings

from casino.core import clock
from games.rounds import table_scheduler
from games.sdk import ruleset
from games.sdk.stream import Seeds, commitment
from games.seeds.vault import commit_seeds
from games.tables.models import Spin, Table
from tests.support.api import Caller
from tests.support.slots import publish_rules
from tests.support.vectors import played, vector

FEATURES = vector("wheel-features")["rules"]
GAME = FEATURES["slug"]
RULES = ruleset.read(FEATURES)
CHAIN_LENGTH = 20
EVERY_SPOT = {spot["id"]: 10 for spot in FEATURES["spots"]}
END_THE_PHASE = """
    UPDATE rounds_openround SET due_at = now();
    UPDATE tables_spin SET ends_at = now(), due_at = now() WHERE due_at IS NOT NULL
"""  # for tables that real workers run


def outcome_of(seeds, bets, choice=0, rules=RULES):
    outcome = played(rules, {"bets": bets}, seeds, choice)
    return msgspec.json.decode(msgspec.json.encode(outcome))


def lands_on(spot, seeds):
    """Where there are options, the first two must also differ."""
    outcome = outcome_of(seeds, EVERY_SPOT)
    prizes = outcome["bonus"]["prizes"] if outcome["bonus"] else []
    return outcome["spot"] == spot and len(set(prizes[:2])) == len(prizes[:2])


def seed_landing_on(spot, client_seed, nonce):
    while not lands_on(spot, seeds := Seeds(secrets.token_hex(32), client_seed, nonce)):
        pass
    return seeds


def first_spin_of(last_seed, length=CHAIN_LENGTH):
    """Return the seeds of spin 1, in the hash chain that ends with this seed."""
    for _ in range(length - 1):
        last_seed = commitment(last_seed)
    return Seeds(last_seed, commitment(last_seed), 1)


class LiveTable:
    """The only open table. Its first spin lands on `spot`."""

    game = GAME

    def __init__(self, spot="1", **seconds):
        while not lands_on(spot, first_spin_of(last_seed := secrets.token_hex(32))):
            pass
        self._open(FEATURES, last_seed, CHAIN_LENGTH, seconds)

    def _open(self, rules, last_seed, length, seconds):
        self.seeds = first_spin_of(last_seed, length)
        Table.objects.update(is_open=False)
        # In one transaction, or a real worker could open the first spin, on a seed of its own.
        with (
            transaction.atomic(),
            patch("games.seeds.vault.new_server_seed", lambda: last_seed),
            override_settings(HASH_CHAIN_SPINS=length),
        ):
            publish_rules(rules)
            timings = {f"{phase}_seconds": length for phase, length in seconds.items()}
            Table.objects.filter(pk=self.game).update(is_open=True, **timings)
            self.now = clock.now()
            self.turn()
        assert self.row.pk == commitment(self.seeds.server_seed)

    @property
    def shown(self):
        return Caller().get(f"tables/{self.game}").body

    @property
    def row(self):
        return Spin.objects.filter(table=self.game).latest("number")

    def bet(self, player, bets=EVERY_SPOT, spin=1, **options):
        return player.bet(None, GAME, bets=bets, table_spin=spin, **options)

    def turn(self, seconds=0):
        self.now = max(self.now, clock.now()) + timedelta(seconds=seconds)
        while table_scheduler.advance_tables(now=self.now):
            pass

    def end_phase(self):
        self.now = self.row.ends_at
        self.turn()
        return self.shown

    def run_to(self, phase):
        for _ in range(4):
            if self.row.phase == phase:
                return self.shown
            self.end_phase()
        raise AssertionError(f"The table is stuck at {self.row.phase}")


class TableBeforeHashChains(LiveTable):
    """A table whose first spin was taking bets during the upgrade. If `players` bet in this order, it lands on 1."""

    def __init__(self, players=()):
        digests = [hashlib.sha256(each.get("seeds")["client_seed"].encode()).hexdigest() for each in players[:3]]
        self.seeds, self.now = seed_landing_on("1", ",".join(digests), 1), clock.now()
        publish_rules(FEATURES)
        Table.objects.update(is_open=False)
        Table.objects.filter(pk=GAME).update(is_open=True, due_at=None)
        [committed], ends_at = commit_seeds([self.seeds.server_seed], self.now), self.now + timedelta(seconds=15)
        times = {"opened_at": self.now, "ends_at": ends_at, "due_at": ends_at}
        rules = {"rules_version": 1, "rules_hash": RULES.hash}
        Spin.objects.create(commitment_id=committed, table_id=GAME, number=1, **rules, **times)
