"""Holding published versions to the lowest return, once their simulations say what their caps cost."""

from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import F

from games.rules import simulations
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import RulesVersion, Simulation
from games.rules.queries import by_hash
from games.sdk.ruleset import AT_LEAST
from verification import recording
from verification.findings import Finding


def judge(now: datetime) -> None:
    finished = Simulation.objects.filter(judged=False, done__gte=F("rounds")).only("rules_hash")
    with transaction.atomic():
        for simulation in finished.select_for_update(skip_locked=True):
            with suppress(OutOfOrder):  # it is judged once its engine is back
                for version in RulesVersion.objects.filter(rules_hash=simulation.pk):
                    recording.record(_findings(version), now)
                finished.filter(pk=simulation.pk).update(judged=True)


def _findings(version: RulesVersion) -> list[Finding]:
    with calling_engine(version.game_id):
        low = simulations.too_low(by_hash(version.rules_hash), simulations.result(version.rules_hash) or {})
    detail = f"{version} returns too little after its cap. Disable the game, or publish another version."
    return [Finding("return_too_low", None, detail, AT_LEAST, f"{each:.1%}") for each in low.values()]
