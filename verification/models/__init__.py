"""What the audit keeps."""

from verification.models.audit import Alert, AuditRun, AuditSlice, FindingRow, FindingStatus
from verification.models.calendars import Calendar, CoinShift, GameShift, PlayerDay, Score, Visit
from verification.models.checkpoints import Bundle, Checkpoint, SignedTotals
from verification.models.figures import CoinDay, GameCounter, GameDay, Look, Watch

__all__ = [
    "Alert",
    "AuditRun",
    "AuditSlice",
    "Bundle",
    "Calendar",
    "Checkpoint",
    "CoinDay",
    "CoinShift",
    "FindingRow",
    "FindingStatus",
    "GameCounter",
    "GameDay",
    "GameShift",
    "Look",
    "PlayerDay",
    "Score",
    "SignedTotals",
    "Visit",
    "Watch",
]
