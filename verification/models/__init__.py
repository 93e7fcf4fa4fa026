"""What the audit keeps."""

from verification.models.audit import Alert, AuditRun, AuditSlice, FindingRow, FindingStatus
from verification.models.checkpoints import Bundle, Checkpoint, SignedTotals
from verification.models.figures import CoinDay, GameCounter, GameDay, Look, PlayerDay, Visit, Watch

__all__ = [
    "Alert",
    "AuditRun",
    "AuditSlice",
    "Bundle",
    "Checkpoint",
    "CoinDay",
    "FindingRow",
    "FindingStatus",
    "GameCounter",
    "GameDay",
    "Look",
    "PlayerDay",
    "SignedTotals",
    "Visit",
    "Watch",
]
