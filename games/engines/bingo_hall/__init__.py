"""The bingo hall: everyone hears the same balls, and the first cards to complete each pattern share its prize."""

from games.engines.bingo_hall import guide, maths, play, race, rules
from games.sdk import Engine, LiveGame, SharedPot

ENGINE = Engine(
    kind="bingo-hall",
    fields=("return100", "min_players", "prizes"),
    read_rules=rules.read,
    check_rules=rules.check,
    priced_by=("return100", "prizes"),
    sheet=maths.sheet,
    most_paid=maths.most_paid,
    guide=guide.topics,
    bet_in_words=guide.bet_in_words,
    icon=lambda _: "📣",
    event_types=(race.CardsDealt, play.PotShared),
    outcome_type=play.Outcome,
    start=play.start,
    evolve=play.evolve,
    outcome=play.outcome,
    table=LiveGame(
        draw=race.draw,
        last_tick=race.last_call,
        outcome=race.balls_called,
        outcome_type=race.TableOutcome,
        describe=race.describe,
        tell=play.tell,
        pot=SharedPot(
            deal=race.deal,
            share=race.share,
            outcome=race.prizes_won,
            outcome_type=race.PotOutcome,
            fewest_bets=lambda rules: rules.min_players,
        ),
        tick_milliseconds=2000,
        betting_seconds=30,
        settled_seconds=8,
    ),
)
