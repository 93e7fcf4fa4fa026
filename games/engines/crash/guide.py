"""The rules in words, for the public rules page."""

from games.engines.crash.rules import TICK_MILLISECONDS, Rules
from games.sdk import Topic, gettext, number, times


def topics(rules: Rules) -> list[Topic]:
    return [how_to_play(rules), chances(rules), interruptions(rules)]


def how_to_play(rules: Rules) -> Topic:
    targets = rules.multipliers.targets
    paragraphs = (
        gettext(
            "Place a bet before the flight begins. A multiplier then rises from {start} until it crashes, at the same "
            "point for everyone. If you cash out before the crash, you are paid your stake times the multiplier. "
            "Otherwise you lose your stake. Payouts include your stake."
        ).format(start=times(100)),
        gettext(
            "You can cash out by hand once the multiplier is {lowest}. What counts is the moment at which the server "
            "takes your request, so on a slow connection it can come too late."
        ).format(lowest=times(targets[0])),
        gettext(
            "You can also name a target from {lowest} to {highest} as you bet. If the crash point is at least that "
            "high, you are paid exactly the target, even if you are not connected. A bet with no target leaves at "
            "{highest}."
        ).format(lowest=times(targets[0]), highest=times(targets[-1])),
    )
    return Topic(gettext("How to play"), paragraphs)


def chances(rules: Rules) -> Topic:
    multipliers = rules.multipliers
    paragraph = gettext(
        "The chance that a flight reaches a multiplier is {percent}% divided by that multiplier, whatever earlier "
        "flights did. So every way of playing has practically the same return."
    ).format(percent=number(multipliers.return100))
    heading = (gettext("Multiplier"), gettext("Chance of reaching it"), gettext("Seconds to reach it"))
    rows = (
        (
            times(target100),
            f"{number(float(100 * multipliers.chance_of_reaching(target100)), '.4g')}%",
            number(rules.first_tick_at(target100) * TICK_MILLISECONDS / 1000, ",.1f"),
        )
        for target100 in multipliers.listed_targets
    )
    return Topic(gettext("Your chances"), (paragraph,), (heading, *rows))


def interruptions(rules: Rules) -> Topic:
    paragraphs = (
        default_in_words(rules),
        gettext(
            "If the servers stop, the flight stops within a second. It goes on after a warning of five seconds, during "
            "which you can cash out. No bet is cancelled."
        ),
        gettext(
            "If the house has to replace its seeds during a flight, nobody can cash out any more. A bet with a target "
            "flies on to it, and any other bet is paid at the multiplier that the flight had reached."
        ),
    )
    return Topic(gettext("If the game is interrupted"), paragraphs)


def default_in_words(rules: Rules) -> str:
    return gettext("If you leave or lose your connection, your bet stays in until its target or the crash.")


def bet_in_words(rules: Rules, bet: str) -> str:
    return times(int(bet))
