"""What is owed to operators' own wallets, and holding their statements against our books."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, mark_accepted, report_errors
from casino.backoffice.base import Section
from casino.backoffice.periods import PeriodForm
from casino.backoffice.timeline import beside_events
from casino.core.documents import Unreadable
from casino.integrations.models import Debt
from casino.integrations.wallets import debts, wire
from casino.integrations.wallets.reconciling import Amounts, reconcile
from casino.players.brands import brands_in
from casino.players.models import Brand
from games.rounds.models import Attempt, RoundRow

DIFFERENCES_SHOWN = 500


def retry(attempt: Attempt, act: Act) -> None:
    debts.retry(attempt_id=attempt.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("It is being sent again.")


def close(attempt: Attempt, act: Act) -> None:
    is_done = debts.close(attempt_id=attempt.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("It is closed, and will not be sent again." if is_done else "It is closed once a second operator agrees.")


class StatementForm(PeriodForm):
    brand = forms.CharField()
    amounts = forms.ChoiceField(choices=[(each.value, each.value) for each in Amounts])
    statement = forms.FileField()


@admin.register(Attempt)
class Debts(Section):
    readers = access.EVERYONE
    brand_path = "player__brand"
    page_template = "backoffice/attempt.html"
    page_actions = {
        "retry": Action(access.DESK, retry),
        "close": Action(access.OPERATORS, close, is_for_the_house=True),
    }

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) and bool(_with_wallets(request))

    def more_urls(self) -> list[URLPattern]:
        return [self.route("reconcile/", self.reconcile, "reconcile")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        confinement = access.confinement(request)
        page = Paginator(debts.waiting(confinement).order_by("id"), self.list_per_page).get_page(
            request.GET.get("page")
        )
        ids = [each.subject for each in page]
        attempts = Attempt.objects.select_related("player__brand").in_bulk(ids)
        payouts = dict(RoundRow.objects.filter(id__in=ids).values_list("id", "payout"))
        context = {
            "title": "Owed to wallets",
            "brands": _with_wallets(request),
            "owed": debts.owed(confinement),
            "page": page,
            "debts": [
                (
                    each,
                    attempt := attempts[each.subject],
                    payouts[attempt.id] if each.type == Debt.WIN else attempt.stake,
                )
                for each in page
            ],
            "may_reconcile": access.role(request) in access.OVERSEERS,
        }
        return self.render(request, "backoffice/debts.html", context)

    def page_context(self, request: HttpRequest, attempt: Attempt) -> dict[str, Any]:
        return {
            "attempt": attempt,
            "round": RoundRow.objects.filter(id=attempt.id).first(),
            "debt": debts.waiting().filter(subject=attempt.id).first(),
            "transactions": {kind: wire.transaction_id(attempt.id, kind) for kind in wire.TRANSACTIONS},
            "moments": beside_events(attempt.id),
        }

    def reconcile(self, request: HttpRequest) -> HttpResponse:
        """It changes nothing."""
        if access.role(request) not in access.OVERSEERS:
            raise PermissionDenied
        brands = {brand.slug: brand for brand in _with_wallets(request)}
        context: dict[str, Any] = {"title": "Reconcile a statement", "brands": brands.values(), "sent": request.POST}
        if request.method == "POST":
            if not (form := StatementForm(request.POST, request.FILES)).is_valid():
                report_errors(request, form, "Nothing was compared")
            elif (values := form.cleaned_data)["brand"] not in brands:
                messages.error(request, "Nothing was compared. Choose a brand that has a wallet of its own.")
            else:
                context |= _compared(request, brands[values["brand"]], values)
        response = self.render(request, "backoffice/reconcile.html", context)
        if "found" in context:
            mark_accepted(request, response)
        return response


def _compared(request: HttpRequest, brand: Brand, values: dict[str, Any]) -> dict[str, Any]:
    try:
        found = reconcile(
            brand, values["statement"].read(), Amounts(values["amounts"]), values["since"], values["until"]
        )
    except Unreadable as error:
        messages.error(request, f"Nothing was compared. {error}")
        return {}
    return {"found": found, "differences": found.differences[:DIFFERENCES_SHOWN]}


def _with_wallets(request: HttpRequest) -> list[Brand]:
    return [brand for brand in brands_in(access.confinement(request)) if brand.has_wallet]
