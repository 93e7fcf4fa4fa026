"""75-ball bingo: one card, a fixed number of balls, and a payout for the number of complete lines."""

from games.engines.bingo import guide, maths, play, rules
from games.sdk import Engine, Frequencies

ENGINE = Engine(
    kind="bingo",
    fields=("balls", "pay100"),
    event_types=(play.CardDealt, play.BallsCalled),
    outcome_type=play.BingoOutcome,
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("balls", "pay100"),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies("Line counts", maths.line_chances, play.lines_seen),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "🎱",
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
)
