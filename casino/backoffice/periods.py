"""The days that a report or an export covers."""

from datetime import date
from typing import Any

from django import forms

from casino.core.days import days_from

DEFAULT_DAYS = 30


class PeriodForm(forms.Form):
    since = forms.DateField(label="From", required=False, input_formats=["%Y-%m-%d"])
    until = forms.DateField(label="To", required=False, input_formats=["%Y-%m-%d"])

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", "This is before the first day.")
        return self.cleaned_data

    def days(self, today: date) -> tuple[date, date]:
        """The last thirty, where it does not say."""
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until") or today
        return since or days_from(until, 1 - DEFAULT_DAYS), until
