"""Wheels that land where a test needs them to, and a table run by hand."""

import hashlib
import secrets
from datetime import timedelta
from unittest.mock import patch

import msgspec
from django.db import transaction

from casino.core import clock
from games.rounds import table_scheduler
from games.sdk import ruleset
from games.sdk.stream import Seeds, commitment
from games.tables.models import Spin, Table
from tests.support.api import Caller
from tests.support.slots import publish_rules
from tests.support.vectors import played, vector

FEATURES = vector("wheel-features")["rules"]
GAME = FEATURES["slug"]
RULES = ruleset.read(FEATURES)
EVERY_SPOT = {spot["id"]: 10 for spot in FEATURES["spots"]}
END_THE_PHASE = """
    UPDATE rounds_openround SET due_at = now();
    UPDATE tables_spin SET ends_at = now(), due_at = now() WHERE due_at IS NOT NULL
"""  # for tables that real workers run


def outcome_of(seeds, bets, choice=0, rules=RULES):
    outcome = played(rules, {"bets": bets}, seeds, choice)
    return msgspec.json.decode(msgspec.json.encode(outcome))


def seed_landing_on(spot, client_seed, nonce):
    """Where there are options, the first two differ."""
    while True:
        seeds = Seeds(secrets.token_hex(32), client_seed, nonce)
        outcome = outcome_of(seeds, EVERY_SPOT)
        prizes = outcome["bonus"]["prizes"] if outcome["bonus"] else []
        if outcome["spot"] == spot and len(set(prizes[:2])) == len(prizes[:2]):
            return seeds


def spins_client_seed(players):
    return ",".join(hashlib.sha256(each.get("seeds")["client_seed"].encode()).hexdigest() for each in players[:3])


class LiveTable:
    """The only open table. Its first spin lands on `spot`, if `players` are its first bettors, in that order."""

    def __init__(self, spot="1", players=(), **seconds):
        self.seeds = seed_landing_on(spot, spins_client_seed(players), 1)
        Table.objects.update(is_open=False)
        # In one transaction, or a real worker could open the first spin, on a seed of its own.
        with transaction.atomic(), patch("games.seeds.vault.new_server_seed", lambda: self.seeds.server_seed):
            publish_rules(FEATURES)
            Table.objects.filter(pk=GAME).update(**{f"{phase}_seconds": n for phase, n in seconds.items()})
            self.now = clock.now()
            self.turn()
        assert self.row.pk == commitment(self.seeds.server_seed)

    @property
    def shown(self):
        return Caller().get(f"tables/{GAME}").body

    @property
    def row(self):
        return Spin.objects.filter(table=GAME).latest("number")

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
