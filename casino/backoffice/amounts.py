"""Amounts as staff type them, which is in a currency's whole units."""

from decimal import Decimal
from functools import partial

from django import forms

from casino.core.documents import MAX_INTEGER
from casino.core.refusals import Invalid
from ledger.currencies import Currency

AmountField = partial(forms.DecimalField, max_digits=30)


def in_smallest_units(label: str, units: Decimal, currency: Currency) -> int:
    """Convert a typed amount, or refuse the field with this label if it is zero, too fine or too large."""
    amount = currency.in_smallest_units(units)
    if not amount or abs(amount) > MAX_INTEGER:
        number = kind_of_number(currency)
        raise Invalid({label: [f"Give a {number}, above or below zero, and within {currency.figure(MAX_INTEGER)}."]})
    return amount


def kind_of_number(currency: Currency) -> str:
    return f"number with up to {currency.decimals} decimals" if currency.decimals else "whole number"
