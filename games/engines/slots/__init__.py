"""Slots: weighted cells, lines with multiplying wilds, and a bonus of free spins from one of three sealed cases."""

from games.engines.slots import guide, lines, maths, play, rules, validity
from games.sdk import Engine, Frequencies, OptionPicked, SpinsRequested

ENGINE = Engine(
    kind="slots",
    fields=rules.FIELDS,
    event_types=(play.SpinPlayed, play.CasesSealed, play.CasesOpened, play.FreeSpinPlayed),
    action_types=(OptionPicked, SpinsRequested),
    outcome_type=play.SlotsOutcome,
    schema_prefix="",
    read_rules=rules.read,
    check_rules=validity.check,
    priced_by=rules.FIELDS,
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies("Symbols in base spins", maths.symbol_chances, play.symbols_seen),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=guide.icon,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    offers=play.offers,
    accept=play.accept,
    default_in_words=guide.default_in_words,
    prompt=play.prompt,
    has_bonus=play.has_bonus,
    split=play.split,
    jackpots=lines.jackpot_values,
    shows_returns=False,
)
