import json

from tests.support.folders import ROOT


def vector(name):
    return json.loads((ROOT / "tests" / "vectors" / f"{name}.json").read_text(encoding="utf-8"))


def bingo_rules(**changes):
    return vector("bingo")["rules"] | changes
