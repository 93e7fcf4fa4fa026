"""The rules in words, for the public rules page."""

from games.sdk import Topic, gettext, number, times

from .rules import LOWEST_RESULT, Rules


def topics(rules: Rules) -> list[Topic]:
    return [how_to_play(rules), chances(rules)]


def how_to_play(rules: Rules) -> Topic:
    targets = rules.multipliers.targets
    paragraphs = (
        gettext(
            "Name any target from {lowest} to {highest}, and a multiplier is drawn. If the multiplier reaches your "
            "target, you are paid your stake times the target. Otherwise you lose your stake."
        ).format(lowest=times(targets[0]), highest=times(targets[-1])),
        gettext(
            "The multiplier is from {lowest} to {highest}. Your target does not change what is drawn, "
            "and a multiplier above your target pays no more. Payouts include your stake."
        ).format(lowest=times(LOWEST_RESULT), highest=times(targets[-1])),
    )
    return Topic(gettext("How to play"), paragraphs)


def chances(rules: Rules) -> Topic:
    paragraph = gettext(
        "The chance of winning is {percent}% divided by the target. A higher target pays more and wins less often, "
        "so every target has practically the same return. Here are some examples."
    ).format(percent=number(rules.multipliers.return100))
    rows = (
        (times(target100), f"{number(float(100 * rules.multipliers.chance_of_reaching(target100)), '.4g')}%")
        for target100 in rules.multipliers.listed_targets
    )
    return Topic(gettext("Your chances"), (paragraph,), ((gettext("Target"), gettext("Chance of winning")), *rows))


def bet_in_words(rules: Rules, bet: str) -> str:
    return times(int(bet))
