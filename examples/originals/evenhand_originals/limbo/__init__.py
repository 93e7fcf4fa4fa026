"""Limbo: name any multiplier as a target, and win that many stakes if the drawn multiplier reaches it."""

from games.sdk import BetFamily, Engine, Frequencies

from . import guide, maths, play, rules

TARGETS = BetFamily[rules.Rules, play.State](
    values=lambda rules: rules.multipliers.targets,
    bet=play.bet_on,
    value_of=play.target_of,
    figures=lambda rules, target100: rules.multipliers.bet_return(target100),
    extremes=lambda rules: rules.multipliers.extreme_targets(),
)

ENGINE = Engine(
    kind="limbo",
    fields=("return100", "max100"),
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("return100", "max100"),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    families=(TARGETS,),
    frequencies=Frequencies("Multipliers drawn", maths.band_chances, play.band_drawn),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "🚀",
    selection_type=play.Selection,
    every_bet=play.every_bet,
    split=play.split,
    event_types=(play.MultiplierDrawn,),
    outcome_type=play.Outcome,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
)
