"""The rules in words, for the public rules page."""

from fractions import Fraction

from games.engines.bingo_hall import maths
from games.engines.bingo_hall.rules import Rules
from games.sdk import BINGO_BALLS, Topic, gettext, number

FIRST_POSSIBLE_CALL = 4


def topics(rules: Rules) -> list[Topic]:
    return [how_to_play(rules), prizes(rules), fairness(), chances(rules)]


def how_to_play(rules: Rules) -> Topic:
    paragraphs = (
        gettext(
            "Buy up to {cards} cards before a game begins. Balls are then called one at a time, and everyone hears the "
            "same balls. The star in the centre of a card is always marked."
        ).format(cards=rules.stakes.max // rules.stakes.step),
        gettext(
            "Your cards mark themselves, so you lose nothing if you leave or lose your connection. If the servers "
            "stop, the calls stop too, and then go on from the same ball. You are paid after the last call."
        ),
        gettext(
            "If fewer than {players} players have bought cards, there is no game, and every stake comes back."
        ).format(players=rules.min_players),
    )
    return Topic(gettext("How to play"), paragraphs)


def prizes(rules: Rules) -> Topic:
    paragraphs = (
        gettext(
            "{percent}% of the stakes go into the pot, and all of the pot is paid out. You play against the others in "
            "your own casino and currency."
        ).format(percent=rules.return100),
        gettext(
            "A prize goes to the first card to complete its pattern, and one card can win several. Cards that complete "
            "it on the same call share it equally. Any coins left over go one each to the cards that were bought first."
        ),
    )
    meanings = {
        "line": gettext("Any row, column or diagonal"),
        "corners": gettext("The four corners"),
        "blackout": gettext("Every number on the card"),
    }
    heading = (
        gettext("Prize"),
        gettext("Pattern"),
        gettext("Share of the pot"),
        gettext("Calls for one card, on average"),
    )
    rows = (
        (_name_of(pattern), meanings[pattern], f"{share}%", number(float(maths.mean_calls(pattern)), ".6f"))
        for pattern, share in rules.shares.items()
    )
    return Topic(gettext("The prizes"), paragraphs, (heading, *rows))


def fairness() -> Topic:
    paragraph = gettext(
        "Afterwards, you can check the balls and every card in your pot. But at a table with no public beacon, the "
        "house can foresee the balls and the cards, so it could buy cards that it knows will win. No check would "
        "show that. A beacon prevents it."
    )
    return Topic(gettext("What you can check"), (paragraph,))


def chances(rules: Rules) -> Topic:
    paragraph = gettext(
        "This is the chance that one card has completed each pattern by each call. It is worked out exactly, and then "
        "rounded. Every card in a pot has the same chance of being first."
    )
    heading = (gettext("Calls"), *map(_name_of, rules.shares))
    rows = (
        (str(call), *(_chance_in_words(maths.chance_by(pattern, call)) for pattern in rules.shares))
        for call in range(FIRST_POSSIBLE_CALL, BINGO_BALLS + 1)
    )
    return Topic(gettext("One card’s chances"), (paragraph,), (heading, *rows))


def bet_in_words(rules: Rules, bet: str) -> str:
    return gettext("Cards")


def _name_of(pattern: str) -> str:
    return {"line": gettext("Line"), "corners": gettext("Corners"), "blackout": gettext("Blackout")}[pattern]


def _chance_in_words(chance: Fraction) -> str:
    if 0 < chance < Fraction(1, 1000):
        return gettext("1 in {odds}").format(odds=number(round(1 / chance)))
    return number(float(100 * chance), ".6f" if 0 < chance < 1 else ".0f") + "%"
