"""One task for each round."""

from typing import Any

import django
import msgspec
from celery import Celery
from django.db import transaction
from django.db.models import F

from games.sdk import playing
from games.sdk.stream import Seeds
from games.sdk.testing import shipped

django.setup()

from benchmarks.play.baseline.models import Round, Transfer, Wallet  # noqa: E402

BINGO = shipped("bingo")

app = Celery("baseline")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf["CELERY_DB_REUSE_MAX"] = 10**9  # or it closes the connection around every task


@app.task
def play(round_id: int) -> dict[str, Any]:
    with transaction.atomic():
        round_ = Round.objects.select_related("wallet").select_for_update(of=["self"]).get(pk=round_id)
        if round_.status == "pending":
            seeds = Seeds(round_.wallet.server_seed, round_.wallet.client_seed, round_.nonce)
            state = playing.play_out(BINGO, playing.start(BINGO, {"stake": round_.stake}), seeds)
            round_.status, round_.outcome = "settled", msgspec.to_builtins(BINGO.engine.outcome(state))
            round_.save(update_fields=["status", "outcome"])
            if state.payout:
                Wallet.objects.filter(pk=round_.wallet.pk).update(balance=F("balance") + state.payout)
                Transfer.objects.create(round=round_, amount=state.payout)
    return {"id": round_id, "status": round_.status, "stake": round_.stake, "outcome": round_.outcome}
