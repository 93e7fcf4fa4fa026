"""Bingo's rules in words."""

from games.engines.bingo.rules import LINES, NUMBERS, Rules, lines_label
from games.engines.sheet import Topic


def topics(rules: Rules) -> list[Topic]:
    pays = rules.pay100[: len(LINES) + 1]
    rows = (
        (lines_label(lines) + " or more" * (lines == len(pays) - 1), f"×{pay100 / 100:,.10g}" if pay100 else "nothing")
        for lines, pay100 in enumerate(pays)
    )
    play = (
        f"You get one card of five rows and five columns, and {rules.balls} of the {NUMBERS} balls are called. "
        "The star in the centre is always marked.",
        "A line is a complete row, column or diagonal. The number of lines decides the payout.",
    )
    paytable = Topic("Paytable", ("In stakes, your stake included.",), (("Lines", "Pays"), *rows))
    return [Topic("How to play", play), paytable]
