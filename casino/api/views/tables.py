"""Watching the live tables."""

from django.http import HttpRequest, HttpResponse

from casino.api import schemas, serializers
from casino.api.base import PublicView, answer
from casino.api.openapi import route
from casino.api.pagination import page
from casino.api.realtime.table_cache import current_spin, spin_response
from casino.core import clock
from casino.core.refusals import NotFound, WrongState
from casino.core.threads import in_thread
from games.rounds.live_bets import first_bettors
from games.tables.models import Phase
from games.tables.queries import require_table, spins_of


class Current(PublicView):
    @route("get_table", {200: schemas.TableSpin})
    async def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """The current spin, or a closed table's last. It is cheap to poll."""
        return answer(spin_response(await current_spin(slug), clock.now()))


class Spins(PublicView):
    @route("list_spins", {200: schemas.Page[schemas.TableSpin]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest, slug: str) -> HttpResponse:
        """Settled spins, newest first."""
        query, now = self.query(serializers.Paging), clock.now()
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
            return answer(spin_response(spin, clock.now()))
        raise NotFound(f"The table of {slug} has no spin {number}.")


class FirstBettors(PublicView):
    @route("get_first_bettors", {200: schemas.FirstBettors}, refuses=[WrongState])
    def get(self, request: HttpRequest, slug: str, number: int) -> HttpResponse:
        """Whose seeds made a spin's, once it has been drawn. A bet's first event has its `table_seq` and seed."""
        require_table(slug)
        if not (spin := spins_of(slug).filter(number=number).first()):
            raise NotFound(f"The table of {slug} has no spin {number}.")
        if spin.phase == Phase.BETTING:
            raise WrongState("This spin has not been drawn yet.")
        return answer(schemas.FirstBettors([] if spin.chain_id else first_bettors(spin.pk)))
