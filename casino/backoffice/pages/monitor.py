"""The return monitor's pages."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from casino.backoffice import charts
from casino.backoffice.base import Section
from casino.backoffice.charts import Series
from games.rules.faults import OutOfOrder
from games.rules.queries import RulesAltered, by_hash
from verification.models import Watch
from verification.monitor.verdicts import Verdict
from verification.monitor.watches import Assessment, assess


@admin.register(Watch)
class Monitor(Section):
    page_template = "backoffice/monitor.html"
    when_empty = "Each version of each game appears here once one of its rounds has been audited."

    list_display = ("rules", "rounds", "verdict")
    ordering = ("game", "-rules_version")

    def page_context(self, request: HttpRequest, watch: Watch) -> dict[str, Any]:
        try:
            found, ruleset = assess(watch), by_hash(watch.rules_hash)
        except OutOfOrder as fault:
            return {"out_of_order": fault.cause}
        counts, frequencies = found.frequencies, ruleset.engine.frequencies
        series = [
            Series("Observed", [each.observed for each in counts]),
            Series("Expected", [each.expected for each in counts]),
        ]
        labels = [frequencies.short_label(each.label) for each in counts]
        return {
            "found": found,
            "returns": [(found.title_of(bet), bet) for bet in found.returns],
            "can_stake_more": ruleset.can_stake_more,
            "counted": frequencies.title,
            "alarm": Verdict.ALARM,
            "odd_counts": [each for each in counts if each.verdict is Verdict.ALARM],
            "enough_counted": any(each.verdict is not Verdict.TOO_FEW for each in counts),
            "counts_chart": charts.chart("Times seen", labels, series) if counts else None,
            "charts": list(_bands(watch, found)),
        }

    def rules(self, watch: Watch) -> str:
        return str(watch)

    def rounds(self, watch: Watch) -> str:
        return f"{watch.sample['rounds']:,}"

    def verdict(self, watch: Watch) -> str:
        try:
            return str(assess(watch).verdict)
        except RulesAltered:
            return "Its rules have been altered"
        except OutOfOrder:
            return "Its game is out of order"


def _bands(watch: Watch, found: Assessment) -> Iterator[dict[str, Any]]:
    """Yield a chart of each bet's observed return within its expected band.

    The monitor looks at every 5% more rounds, so spacing its looks evenly is close to a logarithmic scale.
    """
    looks = list(watch.looks.order_by("id").values_list("bets", flat=True))
    for bet in found.returns:
        points = [*(look[bet.bet] for look in looks if bet.bet in look), (bet.rounds, bet.observed, bet.low, bet.high)]
        if len(points := list({point[0]: point for point in points if point[2] is not None}.values())) < 2:
            continue
        rounds, observed, lows, highs = zip(*points, strict=True)
        reach = min(4 * (bet.expected - lows[-1]), bet.expected)
        span = min(bet.expected - reach, observed[-1]), max(bet.expected + reach, observed[-1])
        series = [
            Series("Observed", observed, "line"),
            Series("Expected, with its band", [bet.expected] * len(rounds), "dashed"),
        ]
        title = "Return, by rounds" + f", on {found.title_of(bet)}" * (len(found.returns) > 1)
        yield charts.chart(
            title, list(map(charts.compact, rounds)), series, show=charts.percent, band=(lows, highs), span=span
        )
