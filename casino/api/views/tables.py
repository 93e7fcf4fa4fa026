"""Watching the live tables."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from casino.api import schemas, serializers
from casino.api.base import PublicView, answer
from casino.api.openapi import route
from casino.api.paging import page
from casino.api.tables import current_spin, spin_response
from casino.core.refusals import NotFound
from casino.core.threads import in_thread
from games.tables.models import Phase
from games.tables.queries import require_table, spins_of


class Current(PublicView):
    @route("get_table", {200: schemas.TableSpin})
    async def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """The current spin, or a closed table's last. It is cheap to poll."""
        return answer(spin_response(await current_spin(slug), timezone.now()))


class Spins(PublicView):
    @route("list_spins", {200: schemas.Page[schemas.TableSpin]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """Settled spins, newest first."""
        query, now = self.query(serializers.Paging), timezone.now()
        require_table(slug)
        settled = spins_of(slug).filter(phase=Phase.SETTLED)
        return answer(
            page(request, settled, "-number", query, lambda spins: [spin_response(each, now) for each in spins])
        )


class OneSpin(PublicView):
    @route("get_spin", {200: schemas.TableSpin})
    async def get(self, request: HttpRequest, slug: str, number: int) -> HttpResponse:
        """Any spin, as far as it has got."""
        current = await current_spin(slug)
        if spin := current if number == current.number else await in_thread(spins_of(slug).filter(number=number).first):
            return answer(spin_response(spin, timezone.now()))
        raise NotFound(f"The table of {slug} has no spin {number}.")
