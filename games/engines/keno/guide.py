"""Keno's rules in words."""

from games.engines.keno.rules import Rules
from games.engines.sheet import Topic


def topics(rules: Rules) -> list[Topic]:
    play = f"Choose a risk, and pick numbers from 1 to {rules.numbers}. Then {rules.balls} of them are drawn."
    found = [Topic("How to play", (play, "Each of your numbers that is drawn is a hit."))]
    for risk, table in rules.risks.items():
        heading = ("Picks", *(f"{hits} hit{'s' * (hits != 1)}" for hits in range(len(table) + 1)))
        rows = (
            (str(picks), *(f"{pays / 100:,.10g}" if pays else "–" for pays in row))
            for picks, row in enumerate(table, 1)
        )
        found.append(Topic(f"Paytable: {risk} risk", ("In stakes, your stake included.",), (heading, *rows)))
    return found
