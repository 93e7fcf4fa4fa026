"""The routes that let anyone check the server: signed checkpoints, receipts, and a player's export."""

from uuid import UUID

from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas, serializers
from casino.api.base import PlayerView, PublicView
from casino.api.openapi import route
from casino.core import clock, rates
from casino.core.downloads import download
from casino.core.refusals import WrongState
from games.rounds.queries import require_own_round
from verification.checkpoints.receipts import Receipt, receipts
from verification.checkpoints.signatures import SignedCheckpoint
from verification.exports import layout, writer
from verification.exports.selection import pages_of_rounds
from verification.models import Checkpoint


class Checkpoints(PublicView):
    @route("list_checkpoints", {200: schemas.Page[SignedCheckpoint]}, query=serializers.Paging)
    def get(self, request: Request) -> Response:
        """Signed Merkle roots over all rounds and transfers, newest first."""
        checkpoints = self.paginate(Checkpoint.objects.all(), "-number")
        return self.get_paginated_response(list(map(SignedCheckpoint.of, checkpoints)))


class RoundReceipt(PlayerView):
    @route("get_receipt", {200: Receipt}, refuses=[WrongState])
    def get(self, request: Request, round_id: UUID) -> Response:
        """A proof that one of your rounds is under a signed checkpoint."""
        require_own_round(self.identity.player_id, round_id)
        if receipt := receipts([round_id]).get(round_id):
            return Response(receipt)
        raise WrongState("This round is not under a checkpoint yet. It will be under the first after it has settled.")


class Export(PlayerView):
    @route("export_rounds", {200: layout.Export}, query=serializers.Period)
    def get(self, request: Request) -> StreamingHttpResponse:
        """Your rounds, with their rules, revealed seeds and receipts: the file for `casino verify`."""
        query, player_id = self.validated_query, self.identity.player_id
        rates.count("exports", player_id)  # not a throttle, so that a mistyped period costs no export
        rounds = pages_of_rounds(player_id=player_id, since=query.get("since"), until=query.get("until"))
        return download(writer.export(rounds, clock.now()), name="rounds.json", content_type="application/json")
