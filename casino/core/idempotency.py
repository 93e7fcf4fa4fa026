"""Acting once on a request, however often it is sent.

A client sends an idempotency key with its request. The key is stored with the id of the resource that the request made,
so a repeat is answered with that resource. Every bet stores a key, so only two short hashes are kept.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from uuid import UUID

from msgspec import Struct

from casino.core.database import advisory_lock, id_array
from casino.core.documents import canonical
from casino.core.models import IdempotencyKey
from casino.core.refusals import IdempotencyKeyReused
from casino.core.sql import Statement, nothing, recordset

# This is the default brand's scope, from which other brands' are derived. The scope of a bet is its player's id.
OPERATOR_SCOPE = UUID(int=0)

# A fingerprint only tells a client that it has reused its own key. If two matched by chance, the second request would
# be answered as a repeat, and nothing would be done twice. Six bytes fill the row without padding.
FINGERPRINT_BYTES = 6

_USES = "SELECT digest, fingerprint, resource FROM core_idempotencykey WHERE digest = ANY($1)"
_RECORD = "INSERT INTO core_idempotencykey SELECT * FROM json_populate_recordset(NULL::core_idempotencykey, $1)"


class Keyed(Struct, frozen=True, dict=True):
    """A request, its idempotency key, and the scope within which that key must be unique."""

    scope: UUID
    key: str
    request: object

    @cached_property
    def digest(self) -> UUID:
        return _digest(self.scope, self.key)

    @property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(canonical(self.request)).digest()[:FINGERPRINT_BYTES]


class Uses:
    """The earlier uses of some keys."""

    def __init__(self, rows: Iterable[tuple[UUID, bytes | memoryview, UUID]]) -> None:
        self._found = {digest: (fingerprint, resource) for digest, fingerprint, resource in rows}

    def made_by(self, keyed: Keyed) -> UUID | None:
        """Return the resource that this request made before, or None if its key is new.

        Raise `IdempotencyKeyReused` if the key was used for a different request.
        """
        if not (use := self._found.get(keyed.digest)):
            return None
        fingerprint, resource = use
        if fingerprint != keyed.fingerprint:
            raise IdempotencyKeyReused("This Idempotency-Key was used for a different request. Choose a new one.")
        return resource


def uses_sql(bets: Collection[Keyed]) -> Statement[Uses]:
    """Look up the keys of some bets. Send this behind their players' locks, which a repeat would also wait for."""
    return Statement(_USES, id_array(bet.digest for bet in bets), then=Uses)


def record_sql(made: Mapping[UUID, Keyed]) -> Statement[None]:
    """Tie bets' keys to the ids of their rounds. Send this in the transaction that opens those rounds."""
    rows = [
        {"digest": bet.digest, "resource": round_id, "fingerprint": rf"\x{bet.fingerprint.hex()}", "is_for_bet": True}
        for round_id, bet in made.items()
    ]
    return Statement(_RECORD, recordset(rows), then=nothing)


def claim(keyed: Keyed, resource: UUID) -> UUID | None:
    """Record that a request other than a bet makes `resource`, or return the resource that it made before.

    Call this in the transaction that makes the resource. It takes a lock of its own, for which a repeat waits.
    """
    advisory_lock(f"key {keyed.digest}")
    uses = Uses(IdempotencyKey.objects.filter(digest=keyed.digest).values_list("digest", "fingerprint", "resource"))
    if not (earlier := uses.made_by(keyed)):
        IdempotencyKey.objects.create(
            digest=keyed.digest, resource=resource, fingerprint=keyed.fingerprint, is_for_bet=False
        )
    return earlier


def made_with(*, scope: UUID, key: str) -> list[UUID]:
    """Return a list that holds the resource which was made with this key, or is empty if the key is unused."""
    return list(IdempotencyKey.objects.filter(digest=_digest(scope, key)).values_list("resource", flat=True))


def _digest(scope: UUID, key: str) -> UUID:
    """Hash a key to 128 bits, which is too many for anyone to find a key that matches another client's."""
    return UUID(bytes=hashlib.sha256(scope.bytes + key.encode()).digest()[:16])
