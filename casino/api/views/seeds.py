"""Reading and rotating a player's seeds."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView
from casino.api.openapi import route
from casino.core import clock
from casino.core.refusals import RoundOpen
from games.rounds.seed_rotation import rotate_seeds
from games.seeds.models import SeedPair
from games.seeds.queries import current_pair, revealed_pairs


class Seeds(PlayerView):
    @route("get_seeds", {200: schemas.CurrentSeeds})
    def get(self, request: Request) -> Response:
        """The pair that your next bet uses, and the commitment to the server seed after it."""
        return Response(_current(self.identity.player_id))


class Rotate(PlayerView):
    throttle_scope = "seed rotations"

    @route("rotate_seeds", {200: schemas.Rotation}, body=serializers.Rotate, refuses=[RoundOpen])
    def post(self, request: Request) -> Response:
        """Reveals your server seed and starts the next pair. Naming `server_seed_hash` makes a retry harmless."""
        revealed = rotate_seeds(player_id=self.identity.player_id, now=clock.now(), **self.validated_body)
        return Response(schemas.Rotation(_revealed(revealed), _current(self.identity.player_id)))


class History(PlayerView):
    @route("list_revealed_seeds", {200: schemas.Page[schemas.RevealedSeeds]}, query=serializers.Paging)
    def get(self, request: Request) -> Response:
        """Your revealed pairs, newest first."""
        pairs = self.paginate(revealed_pairs(self.identity.player_id), "-number")
        return self.get_paginated_response(list(map(_revealed, pairs)))


def _current(player_id: UUID) -> schemas.CurrentSeeds:
    current = current_pair(player_id)
    pair = current.pair
    return schemas.CurrentSeeds(pair.commitment_id, pair.next_commitment_id, pair.client_seed, current.nonce)


def _revealed(pair: SeedPair) -> schemas.RevealedSeeds:
    reveal = pair.commitment.reveal
    return schemas.RevealedSeeds(
        reveal.server_seed, pair.commitment_id, pair.client_seed, reveal.rounds, reveal.revealed_at
    )
