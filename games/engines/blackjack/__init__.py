"""Blackjack from an infinite deck, in which doubling, splitting and insurance each take a further stake."""

from games.engines.blackjack import events, guide, maths, play, rules
from games.sdk import Engine, Frequencies

ENGINE = Engine(
    kind="blackjack",
    fields=rules.FIELDS,
    event_types=(events.CardsDealt, events.DealerPeeked, events.CardDealt, events.DealerPlayed),
    action_types=(*events.ACTIONS.values(), events.InsuranceTaken, events.InsuranceDeclined),
    outcome_type=play.BlackjackOutcome,
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=rules.FIELDS,
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    most_staked=maths.most_staked,
    frequencies=Frequencies("Ranks of the first four cards", maths.rank_chances, play.first_ranks, per_bonus=4),
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "🃏",
    start=play.start,
    decide=play.decide,
    evolve=play.evolve,
    outcome=play.outcome,
    offers=play.offers,
    accept=play.accept,
    prompt=play.prompt,
    default_action=play.default_action,
    default_in_words=guide.default_in_words,
    strategy=play.best_action,
)
