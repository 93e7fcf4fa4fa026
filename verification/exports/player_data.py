"""Writes everything that is stored about one player as a JSON document, a page of rows at a time.

Each section names its columns, so that a secret is never included by accident: no hash of a password or a token, and
no server seed that is still hidden.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import F, Model, Q, QuerySet
from django.http import StreamingHttpResponse
from msgspec import UNSET, Struct, UnsetType

from casino.archive import catalogue
from casino.archive.models import Kind
from casino.core import staff_log
from casino.core.downloads import download
from casino.core.models import StaffLogEntry
from casino.players.limits import Limit, limits_of
from casino.players.models import Player
from ledger import history
from verification.exports import layout, writer
from verification.exports.selection import pages_of_rounds

PAGE = 1000

Rows = list[dict[str, Any]]

_TRANSFER = "seq id kind amount balance round created_at"

_json = msgspec.json.encode


class PlayerData(Struct, frozen=True):
    """`history` is the export that `casino verify` checks. Only an operator's copy has what staff wrote."""

    exported_at: datetime
    player: dict[str, Any]
    limits: list[Limit]
    accounts: Rows
    changes: Rows
    sessions: Rows
    seed_pairs: Rows
    free_rounds: Rows
    adjustments: Rows
    wallet_debits: Rows
    transfers: Rows
    history: layout.Export
    notes: Rows | UnsetType = UNSET
    staff_log: Rows | UnsetType = UNSET


def as_download(player: Player, *, staff: str | None, reason: str = "", now: datetime) -> StreamingHttpResponse:
    """Return the player's data as a file. `staff` is whoever asked for it, or None if the player did."""
    rounds = pages_of_rounds(player_id=player.id)
    catalogue.require_readable(Kind.TRANSFERS, Q(wallet__in=list(player.accounts.values_list("wallet", flat=True))))
    if staff:
        staff_log.record(staff=staff, action="Downloaded a player's data", subject=player.id, reason=reason, now=now)
    parts = _document(player, rounds, is_for_staff=staff is not None, now=now)
    return download(parts, name=f"player-{player.id}.json", content_type="application/json")


def _document(player: Player, rounds: Iterable[list[UUID]], *, is_for_staff: bool, now: datetime) -> Iterator[bytes]:
    names = ("id", "username", "external_id", "date_of_birth", "excluded_until", "created_at")
    details = {name: getattr(player, name) for name in names}
    details |= {"brand": player.brand_id, "status": player.account_status(now)}
    yield b'{"exported_at":%s,\n"player":%s,\n' % (_json(now), _json(details))
    yield b'"limits":%s,\n' % _json(limits_of(player.id, now))
    for name, pages in (_sections(player) | (_staffs_sections(player) if is_for_staff else {})).items():
        yield b'"%s":[' % name.encode()
        for number, page in enumerate(pages):
            yield b"," * bool(number) + b",".join(b"\n" + _json(row) for row in page)
        yield b"],\n"
    yield b'"history":'
    yield from writer.export(rounds, now)
    yield b"}\n"


def _sections(player: Player) -> dict[str, Iterable[Rows]]:
    totals = {name: F(f"wallet__{name}") for name in ("balance", "staked", "won")}
    seeds = {"server_seed_hash": F("commitment"), "server_seed": F("commitment__reveal__server_seed")}
    grant = "id game currency bet stake count used created_at expires_at withdrawn_at"
    sessions = player.sessions.values("created_at", "last_used_at", "expires_at", "currency", "locale")
    return {
        "accounts": _pages(player.accounts.all(), "currency reported_balance reported_at", **totals),
        "changes": _pages(player.changes.all(), "id at status excluded_until limits"),
        "sessions": [[dict(each) for each in sessions]],
        "seed_pairs": _pages(player.seed_pairs.all(), "number client_seed created_at", **seeds),
        "free_rounds": _pages(player.grants.all(), grant),
        "adjustments": _pages(player.adjustments.filter(status="applied"), "id currency amount asked_at"),
        "wallet_debits": _pages(player.wallet_debits.all(), "id game currency stake status refusal created_at"),
        "transfers": _transfers(player, _TRANSFER),
    }


def _staffs_sections(player: Player) -> dict[str, Iterable[Rows]]:
    """Return what staff have written about the player. They wrote it for each other, so it goes only to an operator."""
    entries = StaffLogEntry.objects.filter(subject=str(player.id))
    return {
        "adjustments": _pages(
            player.adjustments.all(), "id currency amount asked_at status reason asked_by decided_by"
        ),
        "transfers": _transfers(player, f"{_TRANSFER} reason"),
        "notes": _pages(player.notes.all(), "id at staff text"),
        "staff_log": _pages(entries, "id at staff action reason before after"),
    }


def _transfers(player: Player, columns: str) -> Iterator[Rows]:
    """Yield each account's transfers in order. `amount` is signed, as it is in the API."""
    for wallet_id, currency in player.accounts.order_by("currency").values_list("wallet", "currency"):
        last = None
        while page := history.page_of_wallet(wallet_id, PAGE, after=last, newest_first=False):
            yield [
                {name: getattr(each, name) for name in columns.split()} | {"amount": each.change, "currency": currency}
                for each in page
            ]
            last = page[-1].seq


def _pages(rows: QuerySet[Model], columns: str, **related: F) -> Iterator[Rows]:
    """Yield these columns of the rows, a page at a time, in order of the first column, which must be unique."""
    key, *others = columns.split()
    ordered = rows.order_by(key).values(key, *others, **related)
    page = list(ordered[:PAGE])
    while page:
        last = page[-1][key]
        yield page
        page = list(ordered.filter(**{f"{key}__gt": last})[:PAGE])
