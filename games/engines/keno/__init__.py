"""Keno: the player picks numbers and a risk, and is paid for how many of them are drawn."""

from games.engines.keno import guide, maths, play, rules
from games.sdk import Engine, Frequencies

ENGINE = Engine(
    kind="keno",
    fields=rules.FIELDS,
    event_types=(play.NumbersDrawn,),
    outcome_type=play.KenoOutcome,
    selection_type=play.KenoSelection,
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=rules.FIELDS,
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies("First balls", maths.ball_chances, play.first_ball),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    split=play.split,
    every_bet=play.every_bet,
)
