"""What staff can do on a player's page."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpResponse

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, Lines, ReasonForm
from casino.backoffice.links import page_url
from casino.core import documents
from casino.core.documents import MAX_INTEGER
from casino.core.refusals import Invalid
from casino.players import adjustments, credentials
from casino.players.accounts import add_note, set_status
from casino.players.models import AdjustmentStatus, Player, Status
from games.closing import close_account, erase_account
from games.rounds import free_rounds
from games.rounds.rotating import rotate_for
from ledger.currencies import Currency


def block(player: Player, act: Act) -> None:
    set_status(player_id=player.id, status=Status.BLOCKED, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{player} is blocked. Their open rounds still finish.")


def unblock(player: Player, act: Act) -> None:
    set_status(player_id=player.id, status=Status.ACTIVE, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{player} is no longer blocked.")


def rotate(player: Player, act: Act) -> None:
    rotate_for(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The server seed is revealed, so their rounds on it can be checked by anyone.")


class NoteForm(forms.Form):
    note = Lines(max_length=2000)


def note(player: Player, act: Act) -> None:
    add_note(player_id=player.id, text=act.values["note"], staff=act.staff, now=act.now)
    act.say("The note is saved.")


def _amount_field(label: str) -> forms.DecimalField:
    return forms.DecimalField(label=label, max_digits=30)


def _in_smallest_units(label: str, units: Decimal, currency: Currency) -> int:
    amount = currency.in_smallest_units(units)
    if not amount or abs(amount) > MAX_INTEGER:
        number = f"number with up to {currency.decimals} decimals" if currency.decimals else "whole number"
        raise Invalid({label: [f"Give a {number}, above or below zero, and within {currency.figure(MAX_INTEGER)}."]})
    return amount


class AdjustmentForm(ReasonForm):
    amount = _amount_field("Amount")
    currency = forms.CharField(required=False)
    even_if_closed = forms.BooleanField(required=False)


def adjust(player: Player, act: Act) -> None:
    currency = player.brand.currency(act.values["currency"] or None)
    values: dict[str, Any] = act.values | {
        "amount": _in_smallest_units("Amount", act.values["amount"], currency),
        "currency": currency.code,
    }
    adjustment = adjustments.ask(player_id=player.id, staff=act.staff, now=act.now, **values)
    waits = adjustment.status == AdjustmentStatus.WAITING
    act.say(f"{adjustment}: {'a second operator must approve it' if waits else adjustment.status}.")


class GrantForm(ReasonForm):
    game = forms.CharField(max_length=50)
    currency = forms.CharField(required=False)
    bet = forms.CharField(label="Stake", max_length=2000)
    count = forms.IntegerField(label="How many", min_value=1, max_value=free_rounds.MOST_IN_A_GRANT)
    days = forms.IntegerField(min_value=1, max_value=3650)

    def clean_bet(self) -> Any:
        """A stake in whole units, or a bet's document."""
        if not (text := self.cleaned_data["bet"]).startswith("{"):
            return _amount_field("Stake").clean(text)
        try:
            return documents.parse(text.encode())
        except documents.Unreadable as error:
            raise forms.ValidationError(str(error)) from None


def grant(player: Player, act: Act) -> None:
    currency, bet = player.brand.currency(act.values["currency"] or None), act.values["bet"]
    granted = free_rounds.grant(
        player_id=player.id,
        game=act.values["game"],
        bet=bet if isinstance(bet, dict) else {"stake": _in_smallest_units("Stake", bet, currency)},
        count=act.values["count"],
        expires_at=act.now + timedelta(days=act.values["days"]),
        currency=currency.code,
        key=None,
        staff=act.staff,
        reason=act.reason,
        now=act.now,
    )
    act.say(f"{player} has {granted}, at {currency.in_words(granted.stake)} each.")


class WithdrawalForm(ReasonForm):
    grant = forms.UUIDField()


def withdraw(player: Player, act: Act) -> None:
    grant_id = act.values["grant"]
    free_rounds.withdraw(player_id=player.id, grant_id=grant_id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("What was left of them is withdrawn.")


def revoke_sessions(player: Player, act: Act) -> None:
    credentials.revoke_sessions(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{player} is signed out everywhere.")


def reset_password(player: Player, act: Act) -> HttpResponse:
    password = credentials.reset_password(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    return act.show_once(f"The new password of {player}", password, page_url(player))


class ForGoodForm(ReasonForm):
    sure = forms.BooleanField(label="I know that this cannot be undone")


def close(player: Player, act: Act) -> None:
    close_account(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The account is closed. Any open rounds are being finished and paid.")


def erase(player: Player, act: Act) -> None:
    erase_account(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The personal details are erased.")


ACTIONS = {
    "note": Action(access.DESK, note, NoteForm),
    "block": Action(access.OPERATORS, block),
    "unblock": Action(access.OPERATORS, unblock),
    "rotate": Action(access.OPERATORS, rotate),
    "adjust": Action(access.OPERATORS, adjust, AdjustmentForm),
    "grant": Action(access.OPERATORS, grant, GrantForm),
    "withdraw": Action(access.OPERATORS, withdraw, WithdrawalForm),
    "revoke-sessions": Action(access.OPERATORS, revoke_sessions),
    "reset-password": Action(access.OPERATORS, reset_password),
    "close": Action(access.OPERATORS, close, ForGoodForm, is_idempotent=True),
    "erase": Action(access.OPERATORS, erase, ForGoodForm),
}
