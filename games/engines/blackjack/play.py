"""Playing a round of blackjack, one card or one decision at a time.

Anyone can read a round's events, so until the round is over the hole card is in no event and no state. The state's
cursor stays where that card's draw begins. Each later step draws it again, and skips the cards dealt since.
"""

from dataclasses import dataclass, replace

from games.engines.blackjack.cards import ACE, DECK, TEN, VALUES, is_blackjack, rank_of, total_of
from games.engines.blackjack.events import (
    ACTIONS,
    CardDealt,
    CardRequested,
    CardsDealt,
    DealerPeeked,
    DealerPlayed,
    Drawn,
    HandDoubled,
    HandSplit,
    HandStood,
    HandSurrendered,
    InsuranceDeclined,
    InsuranceTaken,
)
from games.engines.blackjack.rules import (
    INSURANCE_PAYS,
    Move,
    Position,
    Result,
    Rules,
    result_of_blackjack,
    result_of_totals,
)
from games.engines.blackjack.strategy import best_play
from games.sdk import Action, Event, Node, Offer, Prompt, Stream, Turn, accept_offered, read_single_stake

HIGHEST_TOTAL_HIT_WHEN_ABSENT = 11  # no card can bust such a hand


@dataclass(frozen=True, slots=True)
class BlackjackHand:
    """One of the player's hands. `result` and `payout` are null until they are known."""

    cards: tuple[str, ...]
    stake: int
    result: Result | None = None
    payout: int | None = None


@dataclass(frozen=True, slots=True)
class BlackjackInsurance:
    """The insurance that the player took. `payout` is 0 unless the dealer has shown a blackjack."""

    stake: int
    payout: int = 0


@dataclass(frozen=True, slots=True)
class BlackjackOutcome:
    """A card is its rank and its suit, as in `10d` or `Ac`. While the round is open, `dealer` has only the up card."""

    hands: tuple[BlackjackHand, ...]
    dealer: tuple[str, ...]
    insurance: BlackjackInsurance | None
    payout: int


@dataclass(frozen=True, slots=True)
class State:
    rules: Rules
    first_stake: int
    stake: int
    turn: Turn = Turn.DRAW
    cursor: int = 0
    deal: CardsDealt | None = None
    hands: tuple[BlackjackHand, ...] = ()
    in_play: int = 0  # the place of the hand whose turn it is. It is past the last hand once all have been played
    dealer: tuple[str, ...] = ()
    insurance: BlackjackInsurance | None = None
    must_peek: bool = False  # whether the dealer may have a blackjack, and has not looked yet

    @property
    def payout(self) -> int:
        return sum(hand.payout or 0 for hand in self.hands) + (self.insurance.payout if self.insurance else 0)

    @property
    def hand(self) -> BlackjackHand:
        return self.hands[self.in_play]

    @property
    def position(self) -> Position:
        """Return the position of the hand in play, which must have two cards or more."""
        cards, hands = self.hand.cards, len(self.hands)
        if len(cards) > 2:
            return Position(total_of(cards))
        return Position.of_two_cards(VALUES[cards[0]], VALUES[cards[1]], hands, waiting=hands - self.in_play - 1)

    @property
    def player_has_blackjack(self) -> bool:
        return len(self.hands) == 1 and is_blackjack(self.hands[0].cards)

    @property
    def is_offering_insurance(self) -> bool:
        """Return whether the choice is about insurance. It is the only choice that comes before the peek."""
        return self.turn is Turn.ACTION and self.must_peek


def start(rules: Rules, bet: Node) -> State:
    stake = read_single_stake(rules.stakes, bet)
    return State(rules, first_stake=stake, stake=stake)


def decide(rules: Rules, state: State, stream: Stream) -> list[Drawn]:
    """Draw the next step: the deal, the peek, one card for the player, or the whole of the dealer's hand."""
    if state.deal is None:
        first, second, up_card = (_draw_card(stream) for _ in range(3))
        cursor = stream.cursor
        return [CardsDealt((first, second), up_card, stream.seal([stream.below(len(DECK))]), cursor)]

    dealer: tuple[str, ...] = (state.deal.up_card, _draw_card(stream))
    if state.player_has_blackjack or is_blackjack(dealer):
        return [DealerPlayed(dealer, stream.cursor)]
    if state.must_peek:
        return [DealerPeeked()]

    for _ in range(sum(len(hand.cards) for hand in state.hands) - len(state.deal.cards)):
        _draw_card(stream)  # an earlier step dealt this card to the player
    if state.in_play < len(state.hands):
        card = _draw_card(stream)
        return [CardDealt(state.in_play, card, total_of((*state.hand.cards, card)).points)]

    if any(hand.result is None for hand in state.hands):
        while rules.dealer_draws_on(total_of(dealer)):
            dealer = (*dealer, _draw_card(stream))
    return [DealerPlayed(dealer, stream.cursor)]


def evolve(state: State, event: Drawn | Action) -> State:
    stake = state.first_stake
    match event:
        case CardsDealt():
            return _after_deal(state, event)
        case InsuranceTaken():
            insurance = BlackjackInsurance(stake // 2)
            return replace(state, turn=Turn.DRAW, insurance=insurance, stake=state.stake + insurance.stake)
        case InsuranceDeclined() | CardRequested():
            return replace(state, turn=Turn.DRAW)
        case DealerPeeked():
            return replace(state, turn=Turn.ACTION, must_peek=False)
        case HandStood():
            return _end_hand(state)
        case HandDoubled():
            hands = _replace_hand(state, BlackjackHand(state.hand.cards, 2 * stake))
            return replace(state, turn=Turn.DRAW, hands=hands, stake=state.stake + stake)
        case HandSplit():
            hands = _replace_hand(state, *(BlackjackHand((card,), stake) for card in state.hand.cards))
            return replace(state, turn=Turn.DRAW, hands=hands, stake=state.stake + stake)
        case HandSurrendered():
            return _end_hand(state, "surrender")
        case CardDealt():
            return _after_card(state, event)
        case DealerPlayed():
            return _after_dealer(state, event)
    raise TypeError(f"{type(event).__name__} is not an event of blackjack.")


def outcome(state: State) -> BlackjackOutcome | None:
    if state.deal is None:
        return None
    return BlackjackOutcome(state.hands, state.dealer, state.insurance, state.payout)


def offers(state: State) -> list[Offer]:
    if state.turn is not Turn.ACTION:
        return []
    if state.is_offering_insurance:
        return [Offer(InsuranceTaken, cost=state.first_stake // 2), Offer(InsuranceDeclined)]
    return [
        Offer(ACTIONS[move], cost=state.first_stake if move in (Move.DOUBLE, Move.SPLIT) else 0)
        for move in state.rules.open_moves(state.position)
    ]


def accept(state: State, action: Action) -> list[Event]:
    return accept_offered(action, offers(state))


def prompt(state: State) -> Prompt:
    return Prompt(seal=state.deal.seal if state.deal else None)


def default_action(state: State) -> Action:
    """Return the move for an absent player, which never stakes more and never busts."""
    if state.is_offering_insurance:
        return InsuranceDeclined()
    return CardRequested() if state.position.total.points <= HIGHEST_TOTAL_HIT_WHEN_ABSENT else HandStood()


def best_action(state: State) -> Action:
    """Return the move with the best mean result. Insurance returns 12/13 of its stake, so it is always declined."""
    if state.is_offering_insurance:
        return InsuranceDeclined()
    return ACTIONS[best_play(state.rules, VALUES[state.dealer[0]]).move(state.position)]()


def first_ranks(state: State) -> list[str]:
    """Return the ranks of a settled round's first four cards, which are drawn before the player chooses anything."""
    return [rank_of(card) for card in (*state.deal.cards, *state.dealer[:2])] if state.deal else []


def _draw_card(stream: Stream) -> str:
    return DECK[stream.below(len(DECK))]


def _after_deal(state: State, deal: CardsDealt) -> State:
    up_value = VALUES[deal.up_card]
    must_peek = up_value in (TEN, ACE)
    offers_insurance = up_value == ACE and state.rules.insurance
    player_chooses = offers_insurance or not (must_peek or is_blackjack(deal.cards))
    return replace(
        state,
        turn=Turn.ACTION if player_chooses else Turn.DRAW,
        cursor=deal.cursor,
        deal=deal,
        hands=(BlackjackHand(deal.cards, state.first_stake),),
        dealer=(deal.up_card,),
        must_peek=must_peek,
    )


def _after_card(state: State, dealt: CardDealt) -> State:
    hand = BlackjackHand((*state.hand.cards, dealt.card), state.hand.stake)
    state = replace(state, turn=Turn.ACTION, hands=_replace_hand(state, hand))
    position, is_doubled = state.position, hand.stake > state.first_stake
    if position.total.points > 21:
        return _end_hand(state, "bust")
    return _end_hand(state) if is_doubled or not state.rules.open_moves(position) else state


def _end_hand(state: State, result: Result | None = None) -> State:
    """Pass the turn to the next hand, or to the dealer. Give `result` if the dealer's cards cannot change it."""
    hands = _replace_hand(state, _with_result(state.rules, state.hand, result)) if result else state.hands
    return replace(state, turn=Turn.DRAW, hands=hands, in_play=state.in_play + 1)


def _after_dealer(state: State, played: DealerPlayed) -> State:
    """Settle the insurance, and every hand that has no result yet."""
    player_has_one, dealer_has_one = state.player_has_blackjack, is_blackjack(played.cards)

    def result_of(hand: BlackjackHand) -> Result:
        if player_has_one or dealer_has_one:
            return result_of_blackjack(player_has_one=player_has_one, dealer_has_one=dealer_has_one)
        return result_of_totals(total_of(hand.cards).points, total_of(played.cards).points)

    hands = tuple(hand if hand.result else _with_result(state.rules, hand, result_of(hand)) for hand in state.hands)
    insurance = state.insurance
    if insurance and dealer_has_one:
        insurance = BlackjackInsurance(insurance.stake, INSURANCE_PAYS * insurance.stake)
    return replace(state, turn=Turn.OVER, cursor=played.cursor, hands=hands, dealer=played.cards, insurance=insurance)


def _with_result(rules: Rules, hand: BlackjackHand, result: Result) -> BlackjackHand:
    return BlackjackHand(hand.cards, hand.stake, result, hand.stake * rules.pay100(result) // 100)


def _replace_hand(state: State, *hands: BlackjackHand) -> tuple[BlackjackHand, ...]:
    """Return the player's hands, with these in place of the hand in play."""
    return (*state.hands[: state.in_play], *hands, *state.hands[state.in_play + 1 :])
