"""Acting once on a request, however often it is sent."""

import hashlib
from uuid import UUID

from casino.core.documents import canonical
from casino.core.models import IdempotencyKey
from casino.core.refusals import IdempotencyKeyReused
from casino.core.sql import Rows, Statement

OPERATOR_SCOPE = UUID(int=0)  # a player's scope is their id
STAFF_SCOPE = UUID(int=1)

_CLAIM = """
    INSERT INTO core_idempotencykey (scope, key, fingerprint, resource) VALUES ($1, $2, $3, $4)
    ON CONFLICT DO NOTHING RETURNING resource
"""


def claiming(*, scope: UUID, key: str, request: object, resource: UUID) -> Statement[UUID | None]:
    """Ties the key to the resource about to be made, or gives the one that it made before.

    Run it inside the transaction that does the work: a refusal then frees the key, and a twin
    request waits here until the first has committed.
    """
    fingerprint = hashlib.sha256(canonical(request)).digest()

    def earlier_resource(claimed: Rows) -> UUID | None:
        if claimed:
            return None
        earlier = IdempotencyKey.objects.get(scope=scope, key=key)
        if earlier.fingerprint != fingerprint:
            raise IdempotencyKeyReused("This Idempotency-Key was used for a different request. Choose a new one.")
        return earlier.resource

    return Statement(_CLAIM, scope, key, fingerprint, resource, then=earlier_resource)


def made_with(*, scope: UUID, key: str) -> list[UUID]:
    return list(IdempotencyKey.objects.filter(scope=scope, key=key).values_list("resource", flat=True))
