"""The rules in words, for the public rules page."""

from decimal import Decimal

from games.sdk import Topic, gettext, ngettext, number

from .rules import Rules

COLUMNS = 6  # as many as fit across the rules page


def topics(rules: Rules) -> list[Topic]:
    counts = rules.mine_counts
    paytables = (paytable(rules, counts[first : first + COLUMNS]) for first in range(0, len(counts), COLUMNS))
    return [how_to_play(rules), *paytables]


def how_to_play(rules: Rules) -> Topic:
    paragraphs = (
        gettext(
            "The board has {tiles} tiles. Choose how many of them hide a mine, from 1 to {most}. "
            "The mines are placed and sealed before your first move, and shown when the round is over."
        ).format(tiles=rules.tiles, most=rules.tiles - 1),
        gettext(
            "Open tiles one at a time. Each safe tile raises your multiplier, and after any of them you can cash out. "
            "A mine ends the round with nothing."
        ),
        gettext(
            "The round cashes out by itself when no safe tile is left, "
            "or when one more would pay over {max_win} times your stake."
        ).format(max_win=number(rules.max_win)),
        gettext(
            "Payouts are in stakes, your stake included. They are rounded down to a hundredth, so some places to stop "
            "return a little less than others. Each number of mines is a bet, whose figures are for its best place."
        ),
    )
    return Topic(gettext("How to play"), paragraphs)


def paytable(rules: Rules, mine_counts: range) -> Topic:
    ladders = [rules.ladder(mines) for mines in mine_counts]
    names = (bet_in_words(rules, str(mines)) for mines in mine_counts)
    rows = (
        (str(safe), *(times(ladder[safe]) if safe in ladder else "" for ladder in ladders))
        for safe in max(ladders, key=len)
    )
    title = gettext("Paytable") if 1 in mine_counts else gettext("Paytable, continued")
    return Topic(title, (), ((gettext("Safe tiles"), *names), *rows))


def bet_in_words(rules: Rules, bet: str) -> str:
    return ngettext("{count} mine", "{count} mines", int(bet)).format(count=bet)


def default_in_words(rules: Rules) -> str:
    return gettext(
        "A round that is finished for you cashes out. If no tile is open yet, it opens the top left one first."
    )


def times(pay100: int) -> str:
    return f"×{number(Decimal(pay100) / 100)}"
