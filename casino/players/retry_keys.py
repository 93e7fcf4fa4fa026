"""Idempotency keys for the writes that a player may send with or without one.

Signing up, redeeming a launch code, changing a password and claiming daily coins each succeed only once, so a plain
repeat is refused. A client that has lost the first answer could not tell that refusal from a real one. With a key, the
server recognises the repeat and answers it as a success.

A request's hash is kept for good, and could be matched by guessing. So a request that is recorded here must hold no
password or personal detail. The caller checks those against the player's row instead.
"""

from uuid import UUID, uuid5

from casino.core import idempotency


def claim(*, player_id: UUID, operation: str, key: str | None, resource: UUID, request: object = None) -> UUID | None:
    """Record that this key makes `resource`, or return the resource that the key made before.

    Call it in the transaction that does the write. Without a key it records nothing and returns None.
    """
    if key is None:
        return None
    return idempotency.claim(idempotency.Keyed(_scope(player_id, operation), key, request), resource)


def was_used(*, player_id: UUID, operation: str, key: str | None) -> bool:
    """Return whether a request with this key has already done this operation for the player."""
    return key is not None and bool(idempotency.made_with(scope=_scope(player_id, operation), key=key))


def _scope(player_id: UUID, operation: str) -> UUID:
    """Give each operation its own set of keys, so that none of them can collide with the key of a bet."""
    return uuid5(player_id, operation)
