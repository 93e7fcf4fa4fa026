"""The one route."""

from typing import Any

from django.db import transaction
from django.urls import path
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.play.baseline.models import Round, Transfer, Wallet
from benchmarks.play.baseline.tasks import play


class Bet(serializers.Serializer[Any]):
    game = serializers.ChoiceField(["bingo"])
    stake = serializers.IntegerField(min_value=10, max_value=10_000)


class Rounds(APIView):
    def post(self, request: Request) -> Response:
        token, key = request.headers["Authorization"].removeprefix("Bearer "), request.headers["Idempotency-Key"]
        (bet := Bet(data=request.data)).is_valid(raise_exception=True)
        stake = bet.validated_data["stake"]
        with transaction.atomic():
            if not (wallet := Wallet.objects.select_for_update(no_key=True).filter(token=token).first()):
                raise exceptions.PermissionDenied
            if not (round_ := Round.objects.filter(wallet=wallet, key=key).first()):
                if wallet.balance < stake:
                    raise exceptions.ValidationError("Insufficient funds.")
                round_ = Round.objects.create(wallet=wallet, key=key, stake=stake, nonce=wallet.nonce)
                Transfer.objects.create(round=round_, amount=-stake)
                wallet.balance, wallet.nonce = wallet.balance - stake, wallet.nonce + 1
                wallet.save(update_fields=["balance", "nonce"])
        return Response(play.delay(round_.pk).get(timeout=30), 201)


urlpatterns = [path("api/v1/rounds", Rounds.as_view())]
