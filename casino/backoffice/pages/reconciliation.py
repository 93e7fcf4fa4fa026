"""The page that compares an operator's statement with our books. It changes nothing."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from casino.backoffice.actions import mark_accepted, report_errors
from casino.backoffice.base import Section
from casino.backoffice.periods import PeriodForm
from casino.backoffice.spreadsheets import SpreadsheetField
from casino.core.documents import Unreadable
from casino.core.files import MOST_UPLOAD_MEBIBYTES
from casino.integrations.wallets.differences import Amounts
from casino.integrations.wallets.reconciliation import reconcile
from casino.players.models import Brand

DIFFERENCES_SHOWN = 500


class StatementForm(PeriodForm):
    brand = forms.CharField()
    amounts = forms.ChoiceField(choices=[(each.value, each.value) for each in Amounts])
    statement = SpreadsheetField()


def reconciliation_page(section: Section, request: HttpRequest, brands: Sequence[Brand]) -> HttpResponse:
    """Show the form, with the result above it once a statement has been sent for one of these brands."""
    by_slug = {brand.slug: brand for brand in brands}
    context: dict[str, Any] = {"title": "Reconcile a statement", "brands": brands, "sent": request.POST}
    context |= {"units": list(Amounts), "most_mebibytes": MOST_UPLOAD_MEBIBYTES}
    if request.method == "POST":
        if not (form := StatementForm(request.POST, request.FILES)).is_valid():
            report_errors(request, form, "Nothing was compared")
        elif (values := form.cleaned_data)["brand"] not in by_slug:
            messages.error(request, "Nothing was compared. Choose a brand that has a wallet of its own.")
        else:
            context |= _compare(request, by_slug[values["brand"]], values)
    response = section.render(request, "backoffice/reconcile.html", context)
    if "found" in context:
        mark_accepted(request, response)
    return response


def _compare(request: HttpRequest, brand: Brand, values: dict[str, Any]) -> dict[str, Any]:
    statement, amounts = values["statement"], Amounts(values["amounts"])
    try:
        with reconcile(brand, statement, amounts, values["since"], values["until"]) as found:
            differences = list(islice(found.differences, DIFFERENCES_SHOWN))
    except Unreadable as error:
        messages.error(request, f"Nothing was compared. {error}")
        return {}
    return {"found": found, "differences": differences, "compared_brand": brand, "file_name": statement.name}
