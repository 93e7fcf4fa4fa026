"""What the audit keeps."""

from verification.models.audit import Alert, AuditRun, FindingRow, FindingStatus, Subject, Unaudited
from verification.models.checkpoints import Bundle, Checkpoint
from verification.models.figures import CoinDay, GameDay, Look, PlayerDay, Visit, Watch

__all__ = [
    "Alert",
    "AuditRun",
    "Bundle",
    "Checkpoint",
    "CoinDay",
    "FindingRow",
    "FindingStatus",
    "GameDay",
    "Look",
    "PlayerDay",
    "Subject",
    "Unaudited",
    "Visit",
    "Watch",
]
