"""The form in which a reader chooses the stake and pace for a cost per hour."""

from django import forms

from casino.core.documents import MAX_INTEGER
from games.rules.figures import MOST_ROUNDS_PER_HOUR, Pace
from games.sdk.ruleset import Ruleset


class PaceForm(forms.Form):
    stake = forms.IntegerField(min_value=1, max_value=MAX_INTEGER, required=False)
    rounds_per_hour = forms.IntegerField(min_value=1, max_value=MOST_ROUNDS_PER_HOUR, required=False)

    def pace(self, ruleset: Ruleset) -> Pace:
        """With the default for a field that is empty or wrong."""
        self.is_valid()
        return Pace.of(ruleset, **{name: value for name, value in self.cleaned_data.items() if value})
