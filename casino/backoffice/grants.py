"""Granting and withdrawing free rounds on a player's page."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django import forms

from casino.backoffice.actions import Act, ReasonForm
from casino.backoffice.amounts import AmountField, in_smallest_units
from casino.backoffice.simple_bets import simple_bets
from casino.core import documents
from casino.core.refusals import Invalid
from casino.players.models import Brand, Player
from games.rounds import free_rounds
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.offerings import offered_games, require_offered, stakes_for
from games.rules.queries import Published, published
from ledger.currencies import Currency


def grantable_bets(brand: Brand) -> dict[str, list[str]]:
    """Return the names of the bets that the grant form offers, for each game on which rounds can be granted."""
    names = {}
    for version in offered_games(brand):
        with suppress(OutOfOrder), calling_engine(version.slug):
            bets = [bet.name for bet in simple_bets(version, brand, brand.currency().code)]
            if bets and not version.ruleset.can_stake_more:
                names[version.slug] = bets
    return names


class FreeRoundsForm(ReasonForm):
    """The fields that a grant to one player and a campaign have in common."""

    game = forms.CharField(label="Game and bet", max_length=2000)  # the name of a `SimpleBet`
    currency = forms.CharField(required=False)
    stake = AmountField(required=False)
    document = forms.CharField(label="Another bet", max_length=2000, required=False)
    count = forms.IntegerField(label="How many", min_value=1, max_value=free_rounds.MOST_IN_A_GRANT)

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


class GrantForm(FreeRoundsForm):
    days = forms.IntegerField(min_value=1, max_value=3650)


def chosen_bet(brand: Brand, values: dict[str, Any]) -> tuple[str, dict[str, Any], Currency]:
    """Return the game, the bet and the currency that a `FreeRoundsForm` names."""
    currency = brand.currency(values["currency"] or None)
    name, stake, document = values["game"], values["stake"], values["document"]
    version = published(name.partition(":")[0])
    if (stake is None) == (document is None):
        raise Invalid({"Stake": ["Either give a stake, or write another bet, which holds its own stake."]})
    if document is None:
        document = _simple_bet(version, name, in_smallest_units("Stake", stake, currency), brand, currency)
    return version.slug, document, currency


def grant(player: Player, act: Act) -> None:
    game, bet, currency = chosen_bet(player.brand, act.values)
    granted = free_rounds.grant(
        player_id=player.id,
        game=game,
        bet=bet,
        count=act.values["count"],
        expires_at=act.now + timedelta(days=act.values["days"]),
        currency=currency.code,
        key=None,
        staff=act.staff,
        reason=act.reason,
        now=act.now,
    )
    act.say(f"{player} has {granted}, at {currency.in_words(granted.stake)} each.")


def _simple_bet(version: Published, name: str, stake: int, brand: Brand, currency: Currency) -> dict[str, Any]:
    """Return the named bet at this stake, or refuse it in the form's own terms and units."""
    require_offered(brand, version)
    with calling_engine(version.slug):
        stakes = stakes_for(brand, currency.code, version.slug, version.ruleset.stakes).allowed
    if stake not in stakes:
        lowest, highest, step = (currency.in_words(amount) for amount in (stakes[0], stakes[-1], stakes.step))
        raise Invalid({"Stake": [f"{version.slug} takes from {lowest} to {highest}, in steps of {step}."]})
    for bet in simple_bets(version, brand, currency.code, stake):
        if bet.name == name:
            return bet.document
    raise Invalid({"Game and bet": [f"Choose one of the bets that are listed under {version.slug}."]})


class WithdrawalForm(ReasonForm):
    grant = forms.UUIDField()


def withdraw(player: Player, act: Act) -> None:
    grant_id = act.values["grant"]
    free_rounds.withdraw(player_id=player.id, grant_id=grant_id, staff=act.staff, reason=act.reason, now=act.now)
    act.say("What was left of them is withdrawn.")
