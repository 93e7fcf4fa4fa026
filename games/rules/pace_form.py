"""The form in which a reader chooses the stake and pace for a cost per hour."""

from decimal import Decimal

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy

from casino.core.documents import MAX_INTEGER
from games.rules.figures import MOST_ROUNDS_PER_HOUR, ROUNDS_PER_HOUR, Pace, stakes_in_words
from games.sdk.stakes import Stakes
from ledger.currencies import COINS, Currency


class PaceForm(forms.Form):
    stake = forms.DecimalField(label=gettext_lazy("Stake"), max_digits=len(str(MAX_INTEGER)), required=False)
    rounds_per_hour = forms.IntegerField(
        label=gettext_lazy("Rounds an hour"), min_value=1, max_value=MOST_ROUNDS_PER_HOUR, required=False
    )

    def __init__(self, query: QueryDict, stakes: Stakes, currency: Currency = COINS) -> None:
        super().__init__(query)
        self._stakes, self._currency = stakes, currency
        self.is_valid()

    def clean_stake(self) -> int | None:
        typed: Decimal | None = self.cleaned_data["stake"]
        if typed is None:
            return None
        if (stake := self._currency.in_smallest_units(typed) or 0) not in self._stakes.allowed:
            raise forms.ValidationError(stakes_in_words(self._stakes, self._currency))
        return stake

    def pace(self) -> Pace:
        """With the default for a field that is empty or wrong."""
        stake, rounds = self.cleaned_data.get("stake"), self.cleaned_data.get("rounds_per_hour")
        return Pace(stake or self._stakes.allowed[0], rounds or ROUNDS_PER_HOUR, self._currency)

    def stake_in_units(self) -> str:
        return format(Decimal(self._currency.in_units(self.pace().stake)), "f")
