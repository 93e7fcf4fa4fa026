"""A player's seeds."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse

from casino.api import schemas, serializers
from casino.api.base import PlayerView, answer
from casino.api.openapi import route
from casino.api.pagination import page
from casino.core import clock, rates
from casino.core.refusals import RoundOpen
from games.rounds.seed_rotation import rotate_seeds
from games.seeds.models import SeedPair
from games.seeds.queries import current_pair, revealed_pairs


class Seeds(PlayerView):
    @route("get_seeds", {200: schemas.CurrentSeeds})
    def get(self, request: HttpRequest) -> HttpResponse:
        """The pair that your next bet uses, and the commitment to the server seed after it."""
        return answer(_current(self.player_id))


class Rotate(PlayerView):
    @route("rotate_seeds", {200: schemas.Rotation}, body=serializers.Rotate, refuses=[RoundOpen])
    def post(self, request: HttpRequest) -> HttpResponse:
        """Reveals your server seed and starts the next pair. Naming `server_seed_hash` makes a retry harmless."""
        rates.count("seed rotations", self.player_id)
        revealed = rotate_seeds(player_id=self.player_id, now=clock.now(), **self.body(serializers.Rotate))
        return answer(schemas.Rotation(_revealed(revealed), _current(self.player_id)))


class History(PlayerView):
    @route("list_revealed_seeds", {200: schemas.Page[schemas.RevealedSeeds]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Your revealed pairs, newest first."""
        pairs, query = revealed_pairs(self.player_id), self.query(serializers.Paging)
        return answer(page(request, pairs, "-number", query, lambda rows: list(map(_revealed, rows))))


def _current(player_id: UUID) -> schemas.CurrentSeeds:
    current = current_pair(player_id)
    pair = current.pair
    return schemas.CurrentSeeds(pair.commitment_id, pair.next_commitment_id, pair.client_seed, current.nonce)


def _revealed(pair: SeedPair) -> schemas.RevealedSeeds:
    reveal = pair.commitment.reveal
    return schemas.RevealedSeeds(
        reveal.server_seed, pair.commitment_id, pair.client_seed, reveal.rounds, reveal.revealed_at
    )
