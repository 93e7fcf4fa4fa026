"""The past spins of the live tables. The current spin is served by `casino.api.realtime.views`."""

from datetime import datetime, timedelta
from typing import Any

import msgspec
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PublicView
from casino.api.openapi import route
from casino.core import clock
from casino.core.documents import is_text
from casino.core.refusals import NotFound, WrongState
from casino.players.credentials import Identity
from games.rounds.live_bets import first_bettors
from games.rounds.schemas import Beacon, Fairness
from games.tables import pots
from games.tables.models import HashChain, Phase, Spin, SpinClock, SpinPot
from games.tables.queries import require_table, spins_of


class Spins(PublicView):
    @route("list_spins", {200: schemas.Page[schemas.TableSpin]}, query=serializers.Paging)
    def get(self, request: Request, slug: str) -> Response:
        """Settled spins, newest first."""
        spins, now = self.paginate(spins_of(slug).filter(phase=Phase.SETTLED), "-number"), clock.now()
        require_table(slug)
        return self.get_paginated_response([spin_response(spin, now, self.identity) for spin in spins])


class HashChains(PublicView):
    @route("list_hash_chains", {200: schemas.Page[schemas.HashChain]}, query=serializers.Paging)
    def get(self, request: Request, slug: str) -> Response:
        """The hash chains that the table has taken its server seeds from, newest first."""
        require_table(slug)
        chains = self.paginate(HashChain.objects.filter(table=slug), "-first_spin")
        return self.get_paginated_response(
            [
                schemas.HashChain(each.first_spin, each.pk, each.last_spin, each.ending, each.ended_early)
                for each in chains
            ]
        )


class FirstBettors(PublicView):
    @route("get_first_bettors", {200: schemas.FirstBettors}, refuses=[WrongState])
    def get(self, request: Request, slug: str, number: int) -> Response:
        """Whose seeds made the client seed of a spin from before hash chains. It is empty for any other spin."""
        require_table(slug)
        if (spin := require_spin(slug, number)).phase == Phase.BETTING:
            raise WrongState("This spin has not been drawn yet.")
        return Response(schemas.FirstBettors([] if spin.chain_id or spin.hash_chain_id else first_bettors(spin.pk)))


class Pot(PublicView):
    @route("get_pot", {200: schemas.PotEntries})
    def get(self, request: Request, slug: str, pot_hash: str) -> Response:
        """The bets that shared a pot, with no names. A round's `fairness` gives the hash."""
        require_table(slug)
        if not (is_text(pot_hash) and SpinPot.objects.filter(hash=pot_hash, spin__table=slug).exists()):
            raise NotFound(f"The table of {slug} has no pot with that hash.")
        return Response(schemas.PotEntries(pots.by_hash(pot_hash).entries))


def require_spin(slug: str, number: int) -> Spin:
    if not (spin := spins_of(slug).filter(number=number).first()):
        raise NotFound(f"The table of {slug} has no spin {number}.")
    return spin


def spin_response(spin: Spin, now: datetime, viewer: Identity | None) -> schemas.TableSpin:
    beacon, running = Beacon.of(spin.beacon, spin.beacon_signature), spin.running_clock
    return schemas.TableSpin(
        game=spin.table_id,
        spin=spin.number,
        phase=spin.phase,
        phase_ends_at=None if spin.phase == Phase.RUNNING else spin.ends_at,
        betting_ends_at=spin.betting_ends_at,
        server_time=now,
        table_open=spin.is_turning,
        choosing=spin.choosing,
        rules_version=spin.rules_version,
        rules_hash=spin.rules_hash,
        fairness=Fairness(spin.pk, spin.client_seed, spin.number, spin.server_seed, beacon, spin.chain_start),
        outcome=msgspec.Raw(spin.shown_outcome or "null"),
        clock=_clock_response(running) if running else None,
        pot=_pot_response(spin.shown_pots, viewer) if viewer and spin.shown_pots is not None else msgspec.UNSET,
    )


def _pot_response(shown: dict[str, Any], viewer: Identity) -> schemas.SpinPot:
    own = shown.get(pots.key_of(viewer.brand, viewer.currency))
    return schemas.SpinPot(**own) if own else schemas.SpinPot(players=0, stakes=0, outcome=None)


def _clock_response(running: SpinClock) -> schemas.SpinClock:
    return schemas.SpinClock(
        tick=running.tick,
        tick_at=running.tick_at,
        tick_milliseconds=running.tick_length // timedelta(milliseconds=1),
        drawable_through=running.drawable_through,
        is_over=running.is_over,
        players=running.players,
        players_in=running.players_in,
    )
