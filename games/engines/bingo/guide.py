"""Bingo's rules in words."""

from games.engines.bingo.rules import Rules
from games.sdk import BINGO_BALLS, BINGO_LINES, Topic, ngettext, number
from games.sdk import gettext as _


def topics(rules: Rules) -> list[Topic]:
    pays = rules.pay100[: len(BINGO_LINES) + 1]
    rows = (
        (_lines(lines, or_more=lines == len(pays) - 1), "×" + number(pay100 / 100, ",.10g") if pay100 else _("nothing"))
        for lines, pay100 in enumerate(pays)
    )
    play = (
        _(
            "You get one card of five rows and five columns, and {balls} of the {numbers} balls are called. "
            "The star in the centre is always marked."
        ).format(balls=rules.balls, numbers=BINGO_BALLS),
        _("A line is a complete row, column or diagonal. The number of lines decides the payout."),
    )
    paytable = Topic(_("Paytable"), (_("In stakes, your stake included."),), ((_("Lines"), _("Pays")), *rows))
    return [Topic(_("How to play"), play), paytable]


def bet_in_words(rules: Rules, bet: str) -> str:
    return _("A card")


def _lines(count: int, *, or_more: bool) -> str:
    if or_more:
        return ngettext("{count} line or more", "{count} lines or more", count).format(count=count)
    return ngettext("{count} line", "{count} lines", count).format(count=count)
