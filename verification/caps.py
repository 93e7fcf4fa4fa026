"""Holding published versions to the lowest return, once their simulations say what their caps cost."""

from datetime import datetime

from django.db import transaction
from django.db.models import F

from games.engines.ruleset import AT_LEAST
from games.rules import simulations
from games.rules.models import RulesVersion, Simulation
from games.rules.queries import by_hash
from verification import recording
from verification.findings import Finding


def judge(now: datetime) -> None:
    finished = Simulation.objects.filter(judged=False, done__gte=F("rounds")).only("rules_hash")
    with transaction.atomic():
        for simulation in finished.select_for_update(skip_locked=True):
            for version in RulesVersion.objects.filter(rules_hash=simulation.pk):
                low = simulations.too_low(by_hash(simulation.pk), simulations.result(simulation.pk) or {})
                detail = f"{version} returns too little after its cap. Disable the game, or publish another version."
                recording.record(
                    (Finding("return_too_low", None, detail, AT_LEAST, f"{each:.1%}") for each in low.values()), now
                )
            finished.filter(pk=simulation.pk).update(judged=True)
