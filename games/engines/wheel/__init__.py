"""Money wheels: bets on several spots, respins and cards, a top slot, and bonus games of tiles, boards or dice."""

from games.engines.wheel import guide, maths, play, rules, validity
from games.sdk import Engine, Frequencies, OptionPicked, TableGame

ENGINE = Engine(
    kind="wheel",
    fields=rules.FIELDS,
    event_types=(play.WheelSpun, play.WheelSpunWithCards, play.PrizesSealed, play.PrizesShown, play.TokenWalked),
    action_types=(OptionPicked,),
    outcome_type=play.WheelOutcome,
    schema_prefix="",
    read_rules=rules.read,
    check_rules=validity.check,
    priced_by=rules.FIELDS,
    has_price=validity.has_price,
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    frequencies=Frequencies(
        "Segments", maths.segment_chances, play.segments_seen, lambda label: label.removeprefix("segment ")
    ),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "🎡",
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    offers=play.offers,
    accept=play.accept,
    default_in_words=guide.default_in_words,
    split=play.split,
    every_bet=play.every_bet,
    prompt=play.prompt,
    has_bonus=play.has_bonus,
    offers_bonus=lambda rules: any(spot.bonus for spot in rules.spots.values()),
    table=TableGame(
        onlooker=play.onlooker, outcome=play.shared_outcome, outcome_type=play.SpinOutcome, describe=play.landed_on
    ),
)
