"""Slots: weighted cells, lines with multiplying wilds, and a bonus of free spins from one of three sealed cases."""

from games.engines.contract import Engine, Frequencies
from games.engines.slots import guide, lines, maths, play, rules, validity

ENGINE = Engine(
    kind="slots",
    fields=rules.FIELDS,
    event_types=(play.SpinPlayed, play.CasesSealed, play.CasesOpened, play.FreeSpinPlayed),
    outcome_type=play.SlotsOutcome,
    read_rules=rules.read,
    check_rules=validity.check,
    priced_by=rules.FIELDS,
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies("Symbols in base spins", maths.symbol_chances, play.symbols_seen),
    guide=guide.topics,
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    accept=play.accept,
    prompt=play.prompt,
    has_bonus=play.has_bonus,
    split=play.split,
    jackpots=lines.jackpot_values,
    shows_returns=False,
)
