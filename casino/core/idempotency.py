"""Acting once on a request, however often it is sent."""

import hashlib
from collections.abc import Collection, Mapping
from uuid import UUID

from msgspec import Struct

from casino.core.documents import canonical
from casino.core.models import IdempotencyKey
from casino.core.refusals import IdempotencyKeyReused
from casino.core.sql import Rows, Statement, advisory_lock_sql, array, nothing, recordset, send, text_array

OPERATOR_SCOPE = UUID(int=0)  # the default brand's, from which the others' are derived. A player's scope is their id

_USES = """
    SELECT used.* FROM unnest($1::uuid[], $2::text[]) AS asked (scope, key), LATERAL (
        SELECT scope, key, fingerprint, resource FROM core_idempotencykey
        WHERE scope = asked.scope AND key = asked.key LIMIT 1
    ) AS used
"""
_RECORD = "INSERT INTO core_idempotencykey SELECT * FROM json_populate_recordset(NULL::core_idempotencykey, $1)"


class Keyed(Struct, frozen=True):
    """A request and its key."""

    scope: UUID
    key: str
    request: object

    @property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(canonical(self.request)).digest()


class Uses:
    def __init__(self, rows: Rows) -> None:
        self._found: dict[tuple[UUID, str], tuple[bytes, UUID]] = {row[:2]: row[2:] for row in rows}

    def made_by(self, keyed: Keyed) -> UUID | None:
        """The resource that this request made before, if it is a repeat."""
        if not (use := self._found.get((keyed.scope, keyed.key))):
            return None
        if use[0] != keyed.fingerprint:
            raise IdempotencyKeyReused("This Idempotency-Key was used for a different request. Choose a new one.")
        return use[1]


def uses_sql(requests: Collection[Keyed]) -> Statement[Uses]:
    """Send it behind a lock that a twin request would wait for."""
    return Statement(
        _USES, array(each.scope for each in requests), text_array(each.key for each in requests), then=Uses
    )


def record_sql(made: Mapping[UUID, Keyed]) -> Statement[None]:
    """Ties keys to the resources that they make. Send it in the transaction that makes those."""
    rows = [
        {"scope": each.scope, "key": each.key, "fingerprint": rf"\x{each.fingerprint.hex()}", "resource": resource}
        for resource, each in made.items()
    ]
    return Statement(_RECORD, recordset(rows), then=nothing)


def claim(keyed: Keyed, resource: UUID) -> UUID | None:
    """For a key that no player's lock guards: record it, or give the resource that it made before."""
    send(advisory_lock_sql(f"key {keyed.scope} {keyed.key}"), uses := uses_sql([keyed]))
    if not (earlier := uses.result.made_by(keyed)):
        record_sql({resource: keyed}).run()
    return earlier


def made_with(*, scope: UUID, key: str) -> list[UUID]:
    return list(IdempotencyKey.objects.filter(scope=scope, key=key).values_list("resource", flat=True))
