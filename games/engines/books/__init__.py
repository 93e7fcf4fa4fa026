"""Books: any game that Stake Engine's math SDK has written out as a weighted list of finished rounds."""

from dataclasses import replace

from games.engines.books import guide, maths, play, rules
from games.sdk import BookGame, Engine

ENGINE = Engine(
    kind="books",
    fields=("front_end", "modes"),
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("modes",),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    guide=guide.topics,
    icon=lambda _: "🎰",
    event_types=(play.BookDrawn,),
    action_types=(play.WinCollected,),
    outcome_type=play.Outcome,
    selection_type=play.Selection,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    offers=play.offers,
    accept=play.accept,
    default_action=lambda _: play.WinCollected(),
    default_in_words=guide.default_in_words,
    split=play.split,
    every_bet=play.every_bet,
    is_bought=lambda state: state.mode.cost >= rules.LEAST_COST_OF_A_BONUS,
    books=BookGame(
        modes=lambda rules: rules.modes,
        with_files=lambda rules, read_file: replace(rules, read_file=read_file),
    ),
)
