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
from casino.integrations.settlements import settlements_of
from casino.integrations.wallets import debts, wire
from casino.players.brands import books_of, brands_in, within
from casino.players.models import Brand
from games.rounds import history
from games.rounds.models import WalletDebit
from verification.debts import still_unconfirmed


def retry(debit: WalletDebit, act: Act) -> None:
    debts.retry(debit_id=debit.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("It is being sent again.")


def close(debit: WalletDebit, act: Act) -> None:
    is_done = debts.close(debit_id=debit.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("It is closed, and will not be sent again." if is_done else "It is closed once a second operator agrees.")


@admin.register(WalletDebit)
class Debts(Section):
    readers = access.EVERYONE
    brand_path = "player__brand"
    page_template = "backoffice/wallet_debit.html"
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
        debits = WalletDebit.objects.select_related("player__brand").in_bulk(ids)
        payouts = {key: each.payout for key, each in settlements_of(ids).items()}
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
                    debit := debits[each.subject],
                    payouts.get(debit.id) if each.type == Debt.WIN else debit.stake,
                )
                for each in page
            ],
            "may_reconcile": access.role(request) in access.OVERSEERS,
        }
        return self.render(request, "backoffice/debts.html", context)

    def page_context(self, request: HttpRequest, debit: WalletDebit) -> dict[str, Any]:
        return {
            "debit": debit,
            "round": history.rows([debit.id]).get(debit.id),
            "further_debits": WalletDebit.objects.filter(adds_to=debit.id).order_by("id"),
            "debt": debts.waiting().filter(subject=debit.id).first(),
            "transactions": {kind: wire.transaction_id(debit.id, kind) for kind in wire.TRANSACTIONS},
            "moments": beside_events(debit.id),
        }

    def reconcile(self, request: HttpRequest) -> HttpResponse:
        if access.role(request) not in access.OVERSEERS:
            raise PermissionDenied
        return reconciliation_page(self, request, _with_wallets(request))


def _with_wallets(request: HttpRequest) -> list[Brand]:
    return [brand for brand in brands_in(access.confinement(request)) if brand.has_wallet]
