"""Plinko: drop a ball through rows of pegs, and be paid for the slot that it lands in."""

from games.sdk import Engine, Frequencies

from . import guide, maths, play, rules

ENGINE = Engine(
    kind="plinko",
    fields=("tables",),
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("tables",),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies("Bounces", maths.bounce_chances, play.bounces),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "🔻",
    selection_type=play.Selection,
    every_bet=play.every_bet,
    split=play.split,
    event_types=(play.BallDropped,),
    outcome_type=play.Outcome,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
)
