"""Slots with reel strips: lines or ways, wilds, scatters, cascades, and free spins that are won or bought."""

from fractions import Fraction

from games.engines.reels import guide, maths, play, rules, validity
from games.sdk import Engine, Frequencies, SpinsRequested, StripGame

ENGINE = Engine(
    kind="reels",
    fields=rules.FIELDS,
    event_types=(play.SpinPlayed, play.FreeSpinPlayed),
    action_types=(SpinsRequested,),
    outcome_type=play.Outcome,
    selection_type=play.Selection,
    read_rules=rules.read,
    check_rules=validity.check,
    priced_by=rules.FIELDS,
    has_price=validity.has_price,
    sheet=maths.sheet,
    most_paid=lambda machine: Fraction(machine.max_win),
    frequencies=Frequencies(
        "Symbols at the stops of base spins", maths.symbol_chances, play.symbols_seen, per_bonus=rules.MOST_REELS
    ),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=guide.icon,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    offers=play.offers,
    accept=play.accept,
    prompt=play.prompt,
    split=play.split,
    every_bet=play.every_bet,
    has_bonus=lambda state: state.awarded > 0,
    offers_bonus=lambda machine: bool(machine.scatter.spins or machine.buy),
    is_bought=lambda state: state.is_bought,
    strips=StripGame(
        places={"base": ("strips",), "free": ("free_spins", "strips")}, symbols=rules.symbol_names, tune=maths.tune
    ),
)
