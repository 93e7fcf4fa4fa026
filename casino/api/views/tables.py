"""Watching the live tables."""

import msgspec
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from casino.api import schemas, serializers
from casino.api.base import PublicView, answer
from casino.api.openapi import route
from casino.api.paging import page
from casino.core.refusals import NotFound
from games.tables.models import Phase, Spin
from games.tables.queries import require_table, spins_of
from games.tables.watching import current_spin


class Current(PublicView):
    @route("get_table", {200: schemas.TableSpin})
    def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """The current spin, or a closed table's last. It is cheap to poll."""
        return answer(_shape(current_spin(slug, timezone.now())))


class Spins(PublicView):
    @route("list_spins", {200: schemas.Page[schemas.TableSpin]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """Settled spins, newest first."""
        query = self.query(serializers.Paging)
        require_table(slug)
        settled = spins_of(slug).filter(phase=Phase.SETTLED)
        return answer(page(request, settled, "-number", query, lambda spins: list(map(_shape, spins))))


class OneSpin(PublicView):
    @route("get_spin", {200: schemas.TableSpin})
    def get(self, request: HttpRequest, slug: str, number: int) -> HttpResponse:
        """Any spin, as far as it has got."""
        current = current_spin(slug, timezone.now())
        if spin := current if number == current.number else spins_of(slug).filter(number=number).first():
            return answer(_shape(spin))
        raise NotFound(f"The table of {slug} has no spin {number}.")


def _shape(spin: Spin) -> schemas.TableSpin:
    return schemas.TableSpin(
        game=spin.table_id,
        spin=spin.number,
        phase=spin.phase,
        phase_ends_at=spin.ends_at,
        server_time=timezone.now(),
        table_open=spin.is_turning,
        choosing=spin.choosing,
        rules_version=spin.rules_version,
        rules_hash=spin.rules_hash,
        fairness=schemas.Fairness(spin.pk, spin.client_seed, spin.number, spin.server_seed),
        outcome=msgspec.Raw(spin.outcome or "null"),
    )
