"""What is owed to operators' own wallets."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from casino.backoffice import access
from casino.backoffice.actions import Act, Action
from casino.backoffice.base import Section
from casino.backoffice.pages.reconciliation import reconciliation_page
from casino.backoffice.timeline import beside_events
from casino.integrations.models import Debt
from casino.integrations.settlements import settlements_sql
from casino.integrations.wallets import debts, wire
from casino.players.brands import books_of, brands_in, within
from casino.players.models import Brand
from games.rounds.models import Attempt, RoundRow
from verification.debts import still_unconfirmed


def retry(attempt: Attempt, act: Act) -> None:
    debts.retry(attempt_id=attempt.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("It is being sent again.")


def close(attempt: Attempt, act: Act) -> None:
    is_done = debts.close(attempt_id=attempt.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("It is closed, and will not be sent again." if is_done else "It is closed once a second operator agrees.")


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
        payouts = {key: each.payout for key, each in settlements_sql(ids).run().items()}
        mine = within(confinement, "player__brand")
        rollbacks = debts.stakes_to_roll_back(mine)
        context = {
            "title": "Owed to wallets",
            "brands": _with_wallets(request),
            "owed": debts.owed(confinement),
            "rollbacks": {
                book: amount
                for book in books_of(confinement)
                if (amount := rollbacks.get((book.brand, book.currency.code)))
            },
            "unconfirmed": still_unconfirmed(mine).select_related("player__brand")[: self.list_per_page],
            "page": page,
            "debts": [
                (
                    each,
                    attempt := attempts[each.subject],
                    payouts.get(attempt.id) if each.type == Debt.WIN else attempt.stake,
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
        if access.role(request) not in access.OVERSEERS:
            raise PermissionDenied
        return reconciliation_page(self, request, _with_wallets(request))


def _with_wallets(request: HttpRequest) -> list[Brand]:
    return [brand for brand in brands_in(access.confinement(request)) if brand.has_wallet]
