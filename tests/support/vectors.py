import json

from games.sdk import playing
from tests.support.folders import ROOT


def vector(name):
    [file] = (*ROOT.glob(f"tests/vectors/{name}.json"), *ROOT.glob(f"games/engines/*/vectors/{name}.json"))
    return json.loads(file.read_text(encoding="utf-8"))


def played(rules, bet, seeds, choice=0):
    return rules.engine.outcome(playing.play_bet(rules, bet, seeds, choice=choice))


def bingo_rules(**changes):
    return vector("bingo")["rules"] | changes
