"""Finds published versions whose RTP is too low after their caps.

Publishing now refuses such a version. This finds the ones that were published before it did.
"""

from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import F

from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import RulesVersion, Simulation
from games.rules.queries import by_hash
from games.sdk.ruleset import AT_LEAST, returns_too_little
from verification import finding_store
from verification.findings import Finding


def judge(now: datetime) -> None:
    """Record a finding for each version whose simulation has just finished, and shows too low a return."""
    finished = Simulation.objects.filter(judged=False, done__gte=F("rounds")).only("rules_hash")
    with transaction.atomic():
        for simulation in finished.select_for_update(skip_locked=True):
            with suppress(OutOfOrder):  # The version is judged once its engine works again.
                for version in RulesVersion.objects.filter(rules_hash=simulation.pk):
                    finding_store.record(_findings(version), now)
                finished.filter(pk=simulation.pk).update(judged=True)


def _findings(version: RulesVersion) -> list[Finding]:
    with calling_engine(version.game_id):
        low = list(filter(returns_too_little, by_hash(version.rules_hash).sheet.bets))
    detail = f"{version} returns too little after its cap. Disable the game, or publish another version."
    return [Finding("return_too_low", None, detail, AT_LEAST, f"{float(bet.net_return):.1%}") for bet in low]
