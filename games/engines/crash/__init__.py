"""Crash: a multiplier rises until it crashes, and each player at the table may cash out before then."""

from games.engines.crash import flight, guide, maths, play, rules
from games.sdk import BetFamily, Engine, LiveGame

TARGETS = BetFamily[rules.Rules, play.State](
    values=lambda rules: rules.multipliers.targets,
    bet=play.bet_on,
    value_of=lambda state: state.target100,
    figures=lambda rules, target100: rules.multipliers.bet_return(target100),
    extremes=lambda rules: rules.multipliers.extreme_targets(),
)

ENGINE = Engine(
    kind="crash",
    fields=("return100", "max100", "growth"),
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("return100", "max100"),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    families=(TARGETS,),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    default_in_words=guide.default_in_words,
    icon=lambda _: "🚀",
    selection_type=play.Selection,
    every_bet=play.every_bet,
    split=play.split,
    event_types=(play.TargetReached, play.Crashed),
    action_types=(play.CashedOut,),
    outcome_type=play.Outcome,
    start=play.start,
    evolve=play.evolve,
    outcome=play.outcome,
    offers=play.offers,
    accept=play.accept,
    table=LiveGame(
        draw=flight.draw,
        last_tick=flight.last_tick,
        outcome=flight.outcome,
        outcome_type=flight.FlightOutcome,
        describe=flight.describe,
        due_tick=play.due_tick,
        tell=play.tell,
        interrupt=play.interrupt,
        tick_milliseconds=rules.TICK_MILLISECONDS,
        betting_seconds=7,
        settled_seconds=3,
    ),
)
