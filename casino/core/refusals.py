"""Every way of saying no. A refusal changes nothing, and its detail names the cause."""

from collections.abc import Mapping
from typing import ClassVar


class Refusal(Exception):
    status: ClassVar[int]
    code: ClassVar[str]
    retry_after: int | None = None  # seconds

    def __init__(self, detail: str, **facts: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.facts = facts


class Invalid(Refusal):
    status, code = 400, "invalid"

    def __init__(self, errors: Mapping[str, list[str]]) -> None:
        detail = " ".join(f"{field}: {message}" for field in errors for message in errors[field])
        super().__init__(detail, errors=errors)


class InvalidStake(Refusal):
    status, code = 400, "invalid_stake"


class IdempotencyKeyRequired(Refusal):
    status, code = 400, "idempotency_key_required"


class Unauthenticated(Refusal):
    status, code = 401, "unauthenticated"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class Underage(Refusal):
    status, code = 403, "underage"


class RegistrationClosed(Refusal):
    status, code = 403, "registration_closed"


class PlayerBlocked(Refusal):
    status, code = 403, "player_blocked"


class SelfExcluded(Refusal):
    status, code = 403, "self_excluded"


class LimitReached(Refusal):
    status, code = 403, "limit_reached"


class NotFound(Refusal):
    status, code = 404, "not_found"


class MethodNotAllowed(Refusal):
    status, code = 405, "method_not_allowed"


class RequestTimeout(Refusal):
    status, code = 408, "request_timeout"


class InsufficientFunds(Refusal):
    status, code = 409, "insufficient_funds"


class RoundOpen(Refusal):
    status, code = 409, "round_open"


class WrongState(Refusal):
    status, code = 409, "wrong_state"


class AlreadyChosen(Refusal):
    status, code = 409, "already_chosen"


class AlreadyClaimed(Refusal):
    status, code = 409, "already_claimed"


class GameDisabled(Refusal):
    status, code = 409, "game_disabled"


class RulesChanged(Refusal):
    status, code = 409, "rules_changed"


class SeedsChanged(Refusal):
    status, code = 409, "seeds_changed"


class BettingClosed(Refusal):
    status, code = 409, "betting_closed"


class NoFreeRounds(Refusal):
    status, code = 409, "no_free_rounds"


class UsernameTaken(Refusal):
    status, code = 409, "username_taken"


class TooLarge(Refusal):
    status, code = 413, "too_large"


class IdempotencyKeyReused(Refusal):
    status, code = 422, "idempotency_key_reused"


class RateLimited(Refusal):
    status, code = 429, "rate_limited"

    def __init__(self, detail: str, seconds: int) -> None:
        super().__init__(detail)
        self.retry_after = seconds


class Busy(Refusal):
    status, code, retry_after = 503, "busy", 1


class WalletUnavailable(Refusal):
    status, code, retry_after = 503, "wallet_unavailable", 1


class Unavailable(Refusal):
    status, code, retry_after = 503, "unavailable", 1
