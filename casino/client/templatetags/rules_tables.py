"""Pairing a table's cells with their headings, which a phone shows beside each."""

from collections.abc import Sequence

from django import template

register = template.Library()


@register.filter
def beside(heading: Sequence[str], row: Sequence[str]) -> list[tuple[str, str]]:
    return list(zip(heading, row, strict=False))
