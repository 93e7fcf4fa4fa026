"""The full audit: every published version, revealed seed, spin, round and wallet, as they stood at one moment."""

from collections.abc import Iterator
from uuid import UUID

from django.utils import timezone

from casino.core.database import snapshot
from games.rules.models import RulesVersion
from games.rules.queries import has_hash
from verification import scanning, seeds
from verification.findings import Finding, Report
from verification.rounds import check_rounds
from verification.spins import check_spins
from verification.wallets import check_wallet


def audit(progress: scanning.Progress = scanning.no_progress) -> Report:
    report = Report()
    with snapshot():
        now = timezone.now()
        report.findings += (*_check_rules(), *seeds.check_reveals(), *seeds.check_nonces(), *check_spins())
        for batch in scanning.round_ids(progress):
            report.findings += check_rounds(batch, now)
            report.rounds += len(batch)
        for wallet in scanning.wallets():
            report.findings += check_wallet(wallet)
            report.wallets += 1
    return report


def audit_round(round_id: UUID) -> list[Finding]:
    with snapshot():
        return list(check_rounds([round_id], timezone.now()))


def _check_rules() -> Iterator[Finding]:
    for version in RulesVersion.objects.iterator():
        if not has_hash(version.document, version.rules_hash):
            yield Finding("rules_mismatch", None, f"The document of {version} does not match its hash.")
