"""Granting and withdrawing free rounds on a player's page."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django import forms

from casino.backoffice.actions import Act, ReasonForm
from casino.backoffice.amounts import AmountField, in_smallest_units
from casino.backoffice.simple_bets import offered_games, simple_bets
from casino.core import documents
from casino.core.refusals import Invalid
from casino.players.models import Brand, Player
from games.rounds import free_rounds
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import Published, published
from ledger.currencies import Currency


def grantable_bets(brand: Brand) -> dict[str, list[str]]:
    """Return the names of the bets that the grant form offers, for each game on which rounds can be granted."""
    names = {}
    for version in offered_games(brand):
        with suppress(OutOfOrder), calling_engine(version.slug):
            if not version.ruleset.can_stake_more and (bets := [bet.name for bet in simple_bets(version)]):
                names[version.slug] = bets
    return names


class GrantForm(ReasonForm):
    game = forms.CharField(label="Game and bet", max_length=2000)  # the name of a `SimpleBet`
    currency = forms.CharField(required=False)
    stake = AmountField(required=False)
    document = forms.CharField(label="Another bet", max_length=2000, required=False)
    count = forms.IntegerField(label="How many", min_value=1, max_value=free_rounds.MOST_IN_A_GRANT)
    days = forms.IntegerField(min_value=1, max_value=3650)

    def clean_document(self) -> dict[str, Any] | None:
        if not (text := self.cleaned_data["document"]):
            return None
        try:
            document = documents.parse(text.encode())
        except documents.Unreadable as error:
            raise forms.ValidationError(str(error)) from None
        if not isinstance(document, dict):
            raise forms.ValidationError('Write it as a JSON object, such as {"bets": {"1": 10, "2": 20}}.')
        return document


def grant(player: Player, act: Act) -> None:
    currency = player.brand.currency(act.values["currency"] or None)
    name, stake, document = act.values["game"], act.values["stake"], act.values["document"]
    version = published(name.partition(":")[0])
    if (stake is None) == (document is None):
        raise Invalid({"Stake": ["Either give a stake, or write another bet, which holds its own stake."]})
    if document is None:
        document = _simple_bet(version, name, in_smallest_units("Stake", stake, currency), currency)
    granted = free_rounds.grant(
        player_id=player.id,
        game=version.slug,
        bet=document,
        count=act.values["count"],
        expires_at=act.now + timedelta(days=act.values["days"]),
        currency=currency.code,
        key=None,
        staff=act.staff,
        reason=act.reason,
        now=act.now,
    )
    act.say(f"{player} has {granted}, at {currency.in_words(granted.stake)} each.")


def _simple_bet(version: Published, name: str, stake: int, currency: Currency) -> dict[str, Any]:
    """Return the named bet at this stake, or refuse it in the form's own terms and units."""
    with calling_engine(version.slug):
        stakes = version.ruleset.stakes.allowed
    if stake not in stakes:
        lowest, highest, step = (currency.in_words(amount) for amount in (stakes[0], stakes[-1], stakes.step))
        raise Invalid({"Stake": [f"{version.slug} takes from {lowest} to {highest}, in steps of {step}."]})
    for bet in simple_bets(version, stake):
        if bet.name == name:
            return bet.document
    raise Invalid({"Game and bet": [f"Choose one of the bets that are listed under {version.slug}."]})


class WithdrawalForm(ReasonForm):
    grant = forms.UUIDField()


def withdraw(player: Player, act: Act) -> None:
    grant_id = act.values["grant"]
    free_rounds.withdraw(player_id=player.id, grant_id=grant_id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("What was left of them is withdrawn.")
