"""The table in which a game's rules page gives its progressive jackpots."""

from fractions import Fraction

from django.utils.translation import gettext as _

from games.jackpots.queries import running
from games.jackpots.terms import PARTS_OF_A_COIN
from games.rules.figures import Pace, Table, amount_in_words
from games.sdk.strings import number


def table_for(brand: str, game: str, pace: Pace) -> Table | None:
    """Return each jackpot's amount, odds and terms at the reader's stake, or None if the game has no jackpot."""
    currency, stake = pace.currency, pace.stake
    jackpots = running(brand).filter(currency=currency.code, games__contains=[game]).select_related("wallet")
    rows = tuple(
        (
            each.name,
            amount_in_words(each.amount, currency),
            _("1 in {odds}").format(odds=number(each.one_in / stake, ",.2f" if each.one_in % stake else ",.0f")),
            _percent(Fraction(each.contribution, PARTS_OF_A_COIN)),
            amount_in_words(each.reset, currency),
            _percent(each.terms.added_return),
        )
        for each in jackpots
    )
    title = _("Progressive jackpots, at a stake of {stake}").format(stake=amount_in_words(stake, currency))
    columns = (_("Jackpot"), _("Amount now"), _("Its chance"), _("Contribution"), _("Reset"), _("Adds to the return"))
    return Table(title, columns, rows) if rows else None


def _percent(share: Fraction) -> str:
    return number(float(100 * share), ",.2f") + "%"
