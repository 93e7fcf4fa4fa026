"""What lets anyone check us: signed checkpoints, receipts, and a player's export."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse

from casino.api import schemas, serializers
from casino.api.base import PlayerView, PublicView, answer
from casino.api.openapi import route
from casino.api.pagination import page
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
    @route("list_checkpoints", {200: schemas.Page[SignedCheckpoint]}, parameters=[serializers.Paging])
    def get(self, request: HttpRequest) -> HttpResponse:
        """Signed Merkle roots over all rounds and transfers, newest first."""
        query, rows = self.query(serializers.Paging), Checkpoint.objects.all()
        return answer(page(request, rows, "-number", query, lambda found: list(map(SignedCheckpoint.of, found))))


class RoundReceipt(PlayerView):
    @route("get_receipt", {200: Receipt}, refuses=[WrongState])
    def get(self, request: HttpRequest, round_id: UUID) -> HttpResponse:
        """A proof that one of your rounds is under a signed checkpoint."""
        require_own_round(self.player_id, round_id)
        if receipt := receipts([round_id]).get(round_id):
            return answer(receipt)
        raise WrongState("This round is not under a checkpoint yet. It will be under the first after it has settled.")


class Export(PlayerView):
    @route("export_rounds", {200: layout.Export}, parameters=[serializers.Period])
    def get(self, request: HttpRequest) -> StreamingHttpResponse:
        """Your rounds, with their rules, revealed seeds and receipts: the file for `casino verify`."""
        query = self.query(serializers.Period)
        rates.count("exports", self.player_id)
        rounds = pages_of_rounds(player_id=self.player_id, since=query.get("since"), until=query.get("until"))
        return download(writer.export(rounds, clock.now()), name="rounds.json", content_type="application/json")
