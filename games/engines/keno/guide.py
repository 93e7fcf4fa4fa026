"""Keno's rules in words."""

from games.engines.keno.rules import Rules
from games.sdk import Topic, ngettext, number
from games.sdk import gettext as _


def topics(rules: Rules) -> list[Topic]:
    play = (
        _("Choose a risk, and pick numbers from 1 to {numbers}. Then {balls} of them are drawn.").format(
            numbers=rules.numbers, balls=rules.balls
        ),
        _("Each of your numbers that is drawn is a hit."),
    )
    found = [Topic(_("How to play"), play)]
    for risk, table in rules.risks.items():
        hits = (ngettext("{count} hit", "{count} hits", count).format(count=count) for count in range(len(table) + 1))
        rows = (
            (str(picks), *("×" + number(pays / 100, ",.10g") if pays else "" for pays in row))
            for picks, row in enumerate(table, 1)
        )
        title = _("Paytable: {risk} risk").format(risk=_(risk))
        found.append(Topic(title, (_("In stakes, your stake included."),), ((_("Picks"), *hits), *rows)))
    return found


def bet_in_words(rules: Rules, bet: str) -> str:
    risk, _slash, picks = bet.rpartition("/")
    text = ngettext("{count} pick, {risk} risk", "{count} picks, {risk} risk", int(picks))
    return text.format(count=picks, risk=_(risk))
