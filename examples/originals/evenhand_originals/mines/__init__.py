"""Mines: open tiles for a rising multiplier, and cash out before one of them is a mine."""

from games.sdk import Engine, Frequencies

from . import guide, maths, play, rules

ENGINE = Engine(
    kind="mines",
    fields=("tiles", "return100", "max_win"),
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("tiles", "return100", "max_win"),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies("First mine drawn", maths.first_mine_chances, play.first_mine),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "💣",
    selection_type=play.Selection,
    every_bet=play.every_bet,
    split=play.split,
    event_types=(play.MinesSealed, play.TileCleared, play.MinesShown),
    outcome_type=play.Outcome,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    action_types=(play.TileOpened, play.CashedOut),
    offers=play.offers,
    accept=play.accept,
    prompt=play.prompt,
    default_action=play.default_action,
    default_in_words=guide.default_in_words,
    strategy=play.best_action,
)
