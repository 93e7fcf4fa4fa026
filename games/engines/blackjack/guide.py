"""The rules in words, and the strategy chart, for the public rules page."""

from fractions import Fraction
from itertools import groupby

from games.engines.blackjack.cards import ACE, VALUE_CHANCES, Total, value_name
from games.engines.blackjack.rules import INSURANCE_PAYS, Move, Position, Rules
from games.engines.blackjack.strategy import best_play
from games.sdk import Topic, gettext, number


def topics(rules: Rules) -> list[Topic]:
    return [_how_to_play(rules), _moves(rules), _payouts(rules), *_strategy(rules)]


def bet_in_words(rules: Rules, bet: str) -> str:
    return gettext("First stake")


def default_in_words(rules: Rules) -> str:
    sentences = [gettext("Each hand that is played for you hits on a total of 11 or less, and otherwise stands.")]
    if rules.insurance:
        sentences.append(gettext("Insurance is declined."))
    return " ".join([*sentences, gettext("Nothing more is ever staked for you.")])


def _how_to_play(rules: Rules) -> Topic:
    if rules.hits_soft_17:
        dealer = gettext("The dealer draws to 17, and also takes a card on a soft 17.")
    else:
        dealer = gettext("The dealer draws to 17, and stands on every 17, soft or hard.")
    paragraphs = (
        gettext(
            "Get closer to 21 than the dealer does, without going over. A hand that goes over 21 is bust, and loses."
        ),
        gettext(
            "Number cards count as their number, and jacks, queens and kings count as 10. An ace counts as 11, or as 1 "
            "if 11 would bust the hand. A total that counts an ace as 11 is soft, and any other total is hard."
        ),
        gettext(
            "You are dealt two cards. The dealer gets an up card, which you can see, and a hole card, which is sealed "
            "before your first move and shown when the round is over."
        ),
        gettext(
            "An ace and a card that counts as 10, dealt as the first two cards, are a blackjack. The dealer peeks at "
            "the hole card before you play your hand. If either side has a blackjack, the round ends at once."
        ),
        gettext("The dealer plays after you, unless you have no hand left in the round.") + " " + dealer,
        gettext(
            "The deck is infinite: every card is drawn from all 52, whatever was dealt before. The same card can come "
            "twice in a round, and counting cards does not help."
        ),
    )
    return Topic(gettext("How to play"), paragraphs)


def _moves(rules: Rules) -> Topic:
    paragraphs = [
        gettext("Hit to take another card, or stand to keep the hand as it is. A hand ends by itself at 21 or more."),
        gettext("Double a hand of two cards to stake the same again and take exactly one more card."),
    ]
    if rules.max_hands > 1:
        splitting = gettext(
            "Split two cards of the same value, such as a ten and a king, to play each as a hand of its own. The new "
            "hand costs the same stake again, and you can have up to {hands} hands. Split aces get one card each and "
            "no more moves. A 21 on a split hand is not a blackjack."
        ).format(hands=rules.max_hands)
        if rules.double_after_split:
            paragraphs.append(splitting + " " + gettext("Other split hands can be doubled."))
        else:
            paragraphs.append(splitting + " " + gettext("A split hand cannot be doubled."))
    else:
        paragraphs.append(gettext("Pairs cannot be split."))
    if rules.surrender:
        paragraphs.append(gettext("Surrender your first two cards to give up the round and get half your stake back."))
    if rules.insurance:
        paragraphs.append(
            gettext(
                "When the up card is an ace, you can insure before the dealer peeks. Insurance costs half your first "
                "stake, and wins if the dealer has a blackjack."
            )
        )
    return Topic(gettext("Your moves"), tuple(paragraphs))


def _payouts(rules: Rules) -> Topic:
    odds = Fraction(rules.blackjack_pay100 - 100, 100)
    blackjack = gettext("Blackjack, which pays {won} to {staked}").format(won=odds.numerator, staked=odds.denominator)
    rows = [
        (blackjack, _times(rules.pay100("blackjack"))),
        (gettext("A higher total than the dealer's, or the dealer is bust"), _times(rules.pay100("win"))),
        (gettext("A push: the same total, or two blackjacks"), _times(rules.pay100("push"))),
    ]
    if rules.surrender:
        rows.append((gettext("Surrender"), _times(rules.pay100("surrender"))))
    if rules.insurance:
        rows.append((gettext("Insurance, if the dealer has a blackjack"), _times(100 * INSURANCE_PAYS)))
    paragraph = gettext(
        "A payout is a multiple of the stake on that hand, or on the insurance, and includes that stake."
    )
    return Topic(gettext("Payouts"), (paragraph,), ((gettext("Result"), gettext("Payout")), *rows))


def _strategy(rules: Rules) -> list[Topic]:
    """Return an introduction to the best play, and then its charts for hard totals, soft totals and pairs."""
    introduction = [
        gettext(
            "These charts are worked out from the rules above, and show the move that does best on average. Find your "
            "hand on the left, and the dealer's up card along the top. Even the best play loses in the long run."
        )
    ]
    if rules.insurance:
        introduction.append(gettext("The best play never takes insurance."))
    hard = []
    for cells, run in groupby(range(4, 21), lambda points: _cells(rules, Position(Total(points), has_two_cards=True))):
        lowest, *higher = run
        hard.append((f"{lowest}–{higher[-1]}" if higher else str(lowest), *cells))
    soft = [(f"A,{value}", *_cells(rules, Position.of_two_cards(ACE, value))) for value in range(2, 10)]
    pairs = [
        (f"{value_name(value)},{value_name(value)}", *_cells(rules, Position.of_two_cards(value, value)))
        for value in VALUE_CHANCES
    ]
    return [
        Topic(gettext("The best play"), tuple(introduction)),
        _chart(gettext("Hard totals"), gettext("These hands have no ace that counts as 11."), hard),
        _chart(gettext("Soft totals"), gettext("For three cards or more, use the row with the same total."), soft),
        _chart(gettext("Pairs"), gettext("If you cannot split, play the pair as its total."), pairs),
    ]


def _chart(title: str, note: str, rows: list[tuple[str, ...]]) -> Topic:
    heading = (gettext("Hand"), *map(value_name, VALUE_CHANCES))
    return Topic(title, (note,), (heading, *rows), legend=tuple(_marks().values()))


def _marks() -> dict[tuple[Move, ...], tuple[str, str]]:
    """Return each mark of the charts and its meaning, by the moves that it advises. The order decides the colours."""
    return {
        (Move.HIT,): (gettext("H"), gettext("Hit")),
        (Move.STAND,): (gettext("S"), gettext("Stand")),
        (Move.DOUBLE, Move.HIT): (gettext("D"), gettext("Double, or hit if you cannot")),
        (Move.DOUBLE, Move.STAND): (gettext("Ds"), gettext("Double, or stand if you cannot")),
        (Move.SPLIT,): (gettext("P"), gettext("Split")),
        (Move.SURRENDER, Move.HIT): (gettext("R"), gettext("Surrender, or hit if you cannot")),
        (Move.SURRENDER, Move.STAND): (gettext("Rs"), gettext("Surrender, or stand if you cannot")),
        (Move.SURRENDER, Move.SPLIT): (gettext("Rp"), gettext("Surrender, or split if you cannot")),
    }


def _cells(rules: Rules, position: Position) -> tuple[str, ...]:
    """Return a hand's mark against each up card."""
    marks = _marks()
    return tuple(marks[_advice(rules, up_card, position)][0] for up_card in VALUE_CHANCES)


def _advice(rules: Rules, up_card: int, position: Position) -> tuple[Move, ...]:
    """Return the best move. For a double or a surrender, add the best move for a hand that can make neither."""
    best, *others = best_play(rules, up_card).ranked_moves(position)
    if best is Move.SURRENDER:
        return best, next(move for move in others if move is not Move.DOUBLE)
    if best is Move.DOUBLE:
        return best, next(move for move in others if move in (Move.HIT, Move.STAND))
    return (best,)


def _times(pay100: int) -> str:
    return f"×{number(pay100 / 100, 'g')}"
