"""A month's manifest: the signed list of its files, which is kept in the archive beside them."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from casino.archive import storage
from casino.archive.errors import FileDamaged
from casino.archive.models import Month
from casino.core.documents import canonical, digest
from verification.archiving.months import HeldUp
from verification.checkpoints import signatures
from verification.findings import Finding

FORMAT = "evenhand-archive/1"

_FILES_FIELDS = ("kind", "name", "rows", "bytes", "sha256", "lowest", "highest")


def sign_and_store(month: Month) -> dict[str, str]:
    """Sign a month's manifest and write it to the archive. Return the fields that the month's row is to have."""
    month.public_key = signatures.public_key()
    month.signature = signatures.signature_of(canonical(statement := _statement(month)))
    _set_aside_another(month, content := _as_file(statement, month.signature))
    storage.write(_name(month), content)
    if storage.read(_name(month)) != content:
        raise FileDamaged(f"The archive's file {_name(month)} is not what was just written.")
    return {"manifest_hash": digest(statement), "public_key": month.public_key, "signature": month.signature}


def check(month: Month) -> Iterator[Finding]:
    """Check that the index of a month's files is what was signed, and that the archive has the same manifest."""
    statement = _statement(month)
    is_signed = signatures.is_signed_by(month.public_key, month.signature, canonical(statement))
    if not (is_signed and month.manifest_hash == digest(statement)):
        detail = f"The database's list of the files of {month} is not the one that was signed."
        yield Finding("archive_mismatch", None, detail)
    elif month.public_key not in signatures.trusted_keys():
        detail = f"The manifest of {month} is signed with a key that is not trusted."
        yield Finding(
            "archive_mismatch", None, detail, " or ".join(sorted(signatures.trusted_keys())), month.public_key
        )
    elif storage.read(_name(month)) != _as_file(statement, month.signature):
        raise FileDamaged(f"The archive's file {_name(month)} has been changed or replaced.")


def require_earlier_month(month: Month) -> None:
    """Raise `HeldUp` unless the store has the month before, as it has not if a folder is unmounted or a URL wrong."""
    try:
        if earlier := month.earlier:
            storage.read(_name(earlier))
    except FileDamaged as error:
        raise HeldUp(f"{error.cause} CASINO_ARCHIVE_URL must name the store that has the earlier months.") from None


def _name(month: Month) -> str:
    return f"manifests/{month.name}.json"


def _statement(month: Month) -> dict[str, Any]:
    """Return what is signed. It has no date, so a month that is archived again after a restore gives the same."""
    earlier = month.earlier
    return {
        "format": FORMAT,
        "month": month.name,
        "below": month.below,
        "previous": earlier.manifest_hash if earlier else "",
        "rounds": month.rounds,
        "transfers": month.transfers,
        "files": list(month.parts.order_by("kind", "lowest").values(*_FILES_FIELDS)),
        "public_key": month.public_key,
    }


def _as_file(statement: dict[str, Any], signature: str) -> bytes:
    return canonical(statement | {"signature": signature})


def _set_aside_another(month: Month, content: bytes) -> None:
    """Keep a copy of any other manifest of this month, as a restore can leave. Refuse to replace another casino's."""
    try:
        existing = storage.read(_name(month))
    except FileDamaged:
        return
    if existing != content:
        public_key = None
        with suppress(msgspec.DecodeError):
            public_key = msgspec.json.decode(existing, type=dict).get("public_key")
        if not (isinstance(public_key, str) and public_key in signatures.trusted_keys()):
            raise HeldUp(f"The archive already has a {_name(month)} that this casino did not sign. Give each its own.")
        storage.write(f"replaced/{month.name}-{hashlib.sha256(existing).hexdigest()[:16]}.json", existing)
