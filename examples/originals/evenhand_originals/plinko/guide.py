"""The rules in words, for the public rules page."""

from decimal import Decimal

from games.sdk import Topic, gettext, number

from .maths import slot_chance
from .rules import Rules


def topics(rules: Rules) -> list[Topic]:
    row_counts = sorted({table.rows for table in rules.tables})
    return [how_to_play(), *(paytable(rules, rows) for rows in row_counts)]


def how_to_play() -> Topic:
    paragraphs = (
        gettext(
            "Choose a number of rows and a risk, and drop the ball. At each row it bounces left or right, "
            "with equal chances. The slot that it lands in decides the payout."
        ),
        gettext(
            "Most balls land near the middle. The risk changes what each slot pays, and never where the ball goes. "
            "Payouts are in stakes, your stake included, so under ×1 you get back less than you staked."
        ),
    )
    return Topic(gettext("How to play"), paragraphs)


def paytable(rules: Rules, rows: int) -> Topic:
    tables = [table for table in rules.tables if table.rows == rows]
    heading = (gettext("Slot"), *(risk_name(table.risk) for table in tables), gettext("Odds"))
    lines = (
        (str(slot + 1), *(times(table.pay100[slot]) for table in tables), odds(rows, slot)) for slot in range(rows + 1)
    )
    title = gettext("Paytable for {rows} rows").format(rows=rows)
    return Topic(title, (gettext("Slots count from the left."),), (heading, *lines))


def bet_in_words(rules: Rules, bet: str) -> str:
    risk, _, rows = bet.rpartition("/")
    return gettext("{risk}, {rows} rows").format(risk=risk_name(risk), rows=rows)


def risk_name(risk: str) -> str:
    return {"low": gettext("Low"), "medium": gettext("Medium"), "high": gettext("High")}.get(risk, risk)


def odds(rows: int, slot: int) -> str:
    one_in = round(float(1 / slot_chance(rows, slot)), 1)
    return gettext("1 in {number}").format(number=number(one_in, ",.10g"))


def times(pay100: int) -> str:
    return f"×{number(Decimal(pay100) / 100)}"
