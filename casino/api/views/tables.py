"""The past spins of the live tables. The current spin is served by `casino.api.realtime.views`."""

from datetime import datetime

import msgspec
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PublicView
from casino.api.openapi import route
from casino.core import clock
from casino.core.refusals import NotFound, WrongState
from games.rounds.live_bets import first_bettors
from games.rounds.schemas import Beacon, Fairness
from games.tables.models import Phase, Spin
from games.tables.queries import require_table, spins_of


class Spins(PublicView):
    @route("list_spins", {200: schemas.Page[schemas.TableSpin]}, query=serializers.Paging)
    def get(self, request: Request, slug: str) -> Response:
        """Settled spins, newest first."""
        spins, now = self.paginate(spins_of(slug).filter(phase=Phase.SETTLED), "-number"), clock.now()
        require_table(slug)
        return self.get_paginated_response([spin_response(spin, now) for spin in spins])


class FirstBettors(PublicView):
    @route("get_first_bettors", {200: schemas.FirstBettors}, refuses=[WrongState])
    def get(self, request: Request, slug: str, number: int) -> Response:
        """Whose seeds made a spin's, once it has been drawn. A bet's first event has its `table_seq` and seed."""
        require_table(slug)
        if (spin := require_spin(slug, number)).phase == Phase.BETTING:
            raise WrongState("This spin has not been drawn yet.")
        return Response(schemas.FirstBettors([] if spin.chain_id else first_bettors(spin.pk)))


def require_spin(slug: str, number: int) -> Spin:
    if not (spin := spins_of(slug).filter(number=number).first()):
        raise NotFound(f"The table of {slug} has no spin {number}.")
    return spin


def spin_response(spin: Spin, now: datetime) -> schemas.TableSpin:
    return schemas.TableSpin(
        game=spin.table_id,
        spin=spin.number,
        phase=spin.phase,
        phase_ends_at=spin.ends_at,
        betting_ends_at=spin.betting_ends_at,
        server_time=now,
        table_open=spin.is_turning,
        choosing=spin.choosing,
        rules_version=spin.rules_version,
        rules_hash=spin.rules_hash,
        fairness=Fairness(
            spin.pk, spin.client_seed, spin.number, spin.server_seed, Beacon.of(spin.beacon, spin.beacon_signature)
        ),
        outcome=msgspec.Raw(spin.outcome or "null"),
    )
