"""What staff can do on a player's page."""

from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase

from casino.backoffice import access, grants
from casino.backoffice.actions import Act, Action, Lines, ReasonForm
from casino.backoffice.amounts import AmountField, in_smallest_units
from casino.backoffice.links import page_url
from casino.backoffice.premises import same_restriction
from casino.players import adjustments, credentials, password_links
from casino.players.accounts import add_note, set_status
from casino.players.models import AdjustmentStatus, Player, Status
from games.closing import close_account, erase_account
from games.rounds.seed_rotation import rotate_for
from verification.exports import player_data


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


class AdjustmentForm(ReasonForm):
    amount = AmountField()
    currency = forms.CharField(required=False)
    even_if_closed = forms.BooleanField(required=False)


def adjust(player: Player, act: Act) -> None:
    currency = player.brand.currency(act.values["currency"] or None)
    values: dict[str, Any] = act.values | {
        "amount": in_smallest_units("Amount", act.values["amount"], currency),
        "currency": currency.code,
    }
    adjustment = adjustments.ask(player_id=player.id, staff=act.staff, now=act.now, **values)
    waits = adjustment.status == AdjustmentStatus.WAITING
    act.say(f"{adjustment}: {'a second operator must approve it' if waits else adjustment.status}.")


def revoke_sessions(player: Player, act: Act) -> None:
    credentials.revoke_sessions(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    act.say(f"{player} is signed out everywhere.")


def make_password_link(player: Player, act: Act) -> HttpResponse:
    code = password_links.make_code(player=player, staff=act.staff, reason=act.reason, now=act.now)
    link = f"{act.request.build_absolute_uri('/play/')}#/new-password/{code}"
    note = "Send it to the player, and to nobody else. It works once, within 24 hours, and replaces any earlier link."
    return act.show_once(f"A link for {player} to choose a new password", link, page_url(player), note)


def download_data(player: Player, act: Act) -> HttpResponseBase:
    return player_data.as_download(player, staff=act.staff, reason=act.reason, now=act.now)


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
    "unblock": Action(
        access.OPERATORS, unblock, premise=same_restriction("why they are blocked", imposed_by="Blocked a player")
    ),
    "rotate": Action(access.OPERATORS, rotate),
    "adjust": Action(access.OPERATORS, adjust, AdjustmentForm),
    "grant": Action(access.OPERATORS, grants.grant, grants.GrantForm),
    "withdraw": Action(access.OPERATORS, grants.withdraw, grants.WithdrawalForm),
    "revoke-sessions": Action(access.OPERATORS, revoke_sessions),
    "password-link": Action(access.DESK, make_password_link),
    "data": Action(access.OPERATORS, download_data, is_idempotent=True),
    "close": Action(access.OPERATORS, close, ForGoodForm, is_idempotent=True),
    "erase": Action(access.OPERATORS, erase, ForGoodForm),
}
