"""Reconciling a wallet with its transfers."""

from collections.abc import Iterator
from dataclasses import fields

from ledger.models import Transfer, Wallet
from ledger.totals import Totals
from verification.findings import Finding, differences
from verification.scanning import BATCH_SIZE

_RUNNING = ("seq", "balance", "staked", "won", "minutes")


def add_up(wallet: Wallet) -> tuple[Totals, Finding | None]:
    """What the transfers add up to, and the first of them whose own running totals disagree."""
    totals, finding = Totals(wallet.id), None
    for transfer in _transfers(wallet):
        if transfer.created_at != totals.time_of_next(transfer.created_at):
            finding = finding or _bad_transfer(transfer, "it is dated before the one that it follows")
        totals = totals.after(transfer.kind, transfer.change, transfer.created_at)
        for name in _RUNNING:
            if (expected := getattr(totals, name)) != (found := getattr(transfer, name)):
                finding = finding or _bad_transfer(transfer, f"{name} should be {expected} but is {found}")
    return totals, finding


def check_row(wallet: Wallet, expected: Totals) -> Iterator[Finding]:
    stored = Totals(**{field.name: getattr(wallet, field.name) for field in fields(Totals)})
    if stored != expected:
        detail = "; ".join(differences(expected, stored))
        yield Finding("balance_mismatch", None, f"Wallet {wallet.id} differs from its transfers: {detail}.")


def check_wallet(wallet: Wallet) -> Iterator[Finding]:
    totals, bad_transfer = add_up(wallet)
    if bad_transfer:
        yield bad_transfer
    yield from check_row(wallet, totals)


def _transfers(wallet: Wallet) -> Iterator[Transfer]:
    return Transfer.objects.filter(wallet=wallet).order_by("seq").iterator(BATCH_SIZE)


def _bad_transfer(transfer: Transfer, detail: str) -> Finding:
    return Finding(
        "ledger_mismatch", transfer.round, f"Transfer {transfer.seq} of wallet {transfer.wallet_id}: {detail}."
    )
