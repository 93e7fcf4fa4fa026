"""Playing a wheel. What is drawn never depends on the bets or on a choice, so a whole table can share it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from games.engines.wheel.rules import Board, BonusGame, Card, Deck, Factor, Rules, Tiles
from games.engines.wheel.walk import FACES, Tax, Token, Walk
from games.sdk import (
    MAX_INTEGER,
    Action,
    Event,
    Node,
    Offer,
    OptionPicked,
    Prompt,
    Share,
    Stream,
    Turn,
    WrongState,
    accept_pick,
    quote,
)


@dataclass(frozen=True, slots=True)
class TopSlot:
    """It counts only if its spot is the one that landed."""

    spot: str
    multiplier: int


@dataclass(frozen=True, slots=True)
class WheelBonus:
    """`prizes` has one for each option, and `stops` are a board's. All four are null while a choice is awaited.

    Only a walk has `dice`. Its `stops` are the token's squares, one after each roll.
    """

    prizes: tuple[int, ...] | None = None
    stops: tuple[int, ...] | None = None
    choice: int | None = None
    prize: int | None = None
    dice: tuple[tuple[int, ...], ...] | UnsetType = UNSET


@dataclass(frozen=True, slots=True)
class SpinOutcome:
    """`stops` are indices of the rules' segments: any respins, and then the one that pays.

    Only a wheel with cards has `cards`, which are those drawn. If the last is cash, `spot` is null.
    """

    stops: tuple[int, ...]
    cards: tuple[Card, ...] | UnsetType = field(default=UNSET, kw_only=True)
    spot: str | None
    top_slot: TopSlot | None
    boost: int
    bonus: WheelBonus | None


@dataclass(frozen=True, slots=True)
class WheelOutcome(SpinOutcome):
    """A spin, with what it paid this bet."""

    payout: int


@dataclass(frozen=True, slots=True)
class WheelSpun(Event):
    stops: tuple[int, ...]
    spot: str
    top_slot: TopSlot | None
    boost: int
    cursor: int

    def describe(self) -> str:
        return f"The wheel stopped on {self.spot}, at ×{self.boost}"


@dataclass(frozen=True, slots=True)
class WheelSpunWithCards(Event):
    stops: tuple[int, ...]
    cards: tuple[Card, ...]
    spot: str | None
    top_slot: TopSlot | None
    boost: int
    cursor: int

    def describe(self) -> str:
        return f"The wheel stopped on {self.spot or f'a card with cash of {self.cards[-1].cash}'}, at ×{self.boost}"


@dataclass(frozen=True, slots=True)
class PrizesSealed(Event):
    """The prizes themselves are not kept. They are drawn again from `cursor` once nobody can choose."""

    seal: str
    cursor: int

    def describe(self) -> str:
        return "The bonus game opened, with its prizes sealed"


@dataclass(frozen=True, slots=True)
class PrizesShown(Event):
    prizes: tuple[int, ...]
    stops: tuple[int, ...]
    choice: int | None  # None where it is the player's
    cursor: int

    def describe(self) -> str:
        return "The bonus game's prizes were shown"


@dataclass(frozen=True, slots=True)
class TokenWalked(Event):
    dice: tuple[tuple[int, ...], ...]
    stops: tuple[int, ...]
    prize: int
    cursor: int

    def describe(self) -> str:
        return f"The token walked for {len(self.dice)} rolls, and collected {self.prize:,}"


Spun = WheelSpun | WheelSpunWithCards


class State(Struct, frozen=True):
    rules: Rules
    bets: dict[str, int]
    spun: Spun | None = None
    seal: str | None = None
    picked: int | None = None
    shown: PrizesShown | TokenWalked | None = None

    @property
    def game(self) -> BonusGame | None:
        """The bonus game that the wheel has landed on."""
        return self.rules.spots[self.spun.spot].bonus if self.spun and self.spun.spot else None

    @property
    def cards(self) -> tuple[Card, ...] | UnsetType:
        return self.spun.cards if isinstance(self.spun, WheelSpunWithCards) else UNSET

    @property
    def is_asked(self) -> bool:
        return self.seal is not None and self.spun is not None and self.spun.spot in self.bets

    @property
    def turn(self) -> Turn:
        if self.shown or (self.spun and not self.game):
            return Turn.OVER
        return Turn.PICK if self.is_asked and self.picked is None else Turn.DRAW

    @property
    def cursor(self) -> int:
        last = self.shown or self.spun
        return last.cursor if last else 0

    @property
    def stake(self) -> int:
        return sum(self.bets.values())

    @property
    def bonus(self) -> WheelBonus | None:
        if not (shown := self.shown):
            return WheelBonus() if self.game else None
        if isinstance(shown, TokenWalked):
            return WheelBonus((shown.prize,), shown.stops, 0, shown.prize, shown.dice)
        choice = self.picked if shown.choice is None else shown.choice
        return WheelBonus(shown.prizes, shown.stops, choice, None if choice is None else shown.prizes[choice])

    @property
    def payout(self) -> int:
        spots, odds = self.winners()
        return sum(self.bets[spot] for spot in spots) * (1 + min(odds, self.rules.max_odds)) if spots else 0

    def winners(self) -> tuple[Collection[str], int]:
        """The spots of this bet that have won, and their odds before the cap."""
        if not (spun := self.spun):
            return (), 0
        if spun.spot is None and self.cards:
            return self.bets, (self.cards[-1].cash or 0) * spun.boost
        if not (spun.spot in self.bets and self.turn is Turn.OVER):
            return (), 0
        prize = bonus.prize if (bonus := self.bonus) and bonus.prize else 0
        return (spun.spot,), (self.rules.spots[spun.spot].odds + prize) * spun.boost


def start(rules: Rules, bet: Node) -> State:
    bet.fields("bets")
    bets = {}
    for spot, stake in bet["bets"].entries():
        if spot not in rules.spots:
            stake.report(f"There is no such spot. This wheel has {', '.join(map(quote, rules.spots))}.")
        bets[spot] = stake.integer(-MAX_INTEGER)
    if not bet.problems:
        for spot, amount in bets.items():
            if amount not in rules.stakes.allowed:
                rules.stakes.check(amount, f"The stake on {quote(spot)}")
    return State(rules, bets)


def onlooker(rules: Rules) -> State:
    return State(rules, {})


def every_bet(rules: Rules, stake: int) -> list[dict[str, Any]]:
    return [{"bets": dict.fromkeys(rules.spots, stake)}]


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    if state.game:
        return [_draw_bonus(state.game, stream)]
    spun = _spin(rules, stream)
    if not (spun.spot and (game := rules.spots[spun.spot].bonus)):
        return [spun]
    if isinstance(drawn := _draw_bonus(game, stream), PrizesShown) and game.player_chooses:
        return [spun, PrizesSealed(stream.seal(drawn.prizes), spun.cursor)]
    return [spun, drawn]


def evolve(state: State, event: Spun | PrizesSealed | OptionPicked | PrizesShown | TokenWalked) -> State:
    match event:
        case WheelSpun() | WheelSpunWithCards():
            return State(state.rules, state.bets, event)
        case PrizesSealed():
            return replace(state, seal=event.seal)
        case OptionPicked():
            return replace(state, picked=event.choice)
        case PrizesShown() | TokenWalked():
            return replace(state, shown=event)


def offers(state: State) -> list[Offer]:
    return [Offer(OptionPicked, choice=range(state.game.options))] if state.game and state.turn is Turn.PICK else []


def accept(state: State, request: Action) -> list[Event]:
    if not isinstance(request, OptionPicked):
        raise WrongState("A wheel has no free spins.")
    if not (state.game and state.is_asked):
        raise WrongState("This bet has nothing to pick." if state.spun else "The wheel has not been spun yet.")
    return accept_pick(request, options=state.game.options, chosen=state.picked)


def outcome(state: State) -> WheelOutcome | None:
    if not (spun := state.spun):
        return None
    return WheelOutcome(spun.stops, spun.spot, spun.top_slot, spun.boost, state.bonus, state.payout, cards=state.cards)


def shared_outcome(state: State) -> SpinOutcome | None:
    if not (spun := state.spun):
        return None
    return SpinOutcome(spun.stops, spun.spot, spun.top_slot, spun.boost, state.bonus, cards=state.cards)


def landed_on(spin: SpinOutcome) -> str:
    return (spin.spot or "a card with cash") + f", at ×{spin.boost}" * (spin.boost > 1)


def split(state: State) -> dict[str, Share]:
    shares = {spot: Share(stake, 0) for spot, stake in state.bets.items()}
    spots, odds = state.winners()
    for spot in spots:
        stake, paid = state.bets[spot], min(odds, state.rules.max_odds)
        shares[spot] = Share(stake, stake * (1 + paid), stake * (min(odds, MAX_INTEGER) - paid))
    return shares


def segments_seen(state: State) -> list[str]:
    return list(map(state.rules.segment_label, state.spun.stops)) if state.spun else []


def prompt(state: State) -> Prompt:
    return Prompt(state.game.options, state.seal) if state.game else Prompt()


def has_bonus(state: State) -> bool:
    return state.game is not None


def _spin(rules: Rules, stream: Stream) -> Spun:
    stops, cards, boost = [stream.below(len(rules.segments))], [], 1
    while respin := rules.respins.get(landed := rules.segments[stops[-1]]):
        if isinstance(respin, Deck):
            cards.append(card := respin.cards[stream.weighted(respin.weights, 1)[0]])
            if not card.multiplier:
                return WheelSpunWithCards(tuple(stops), tuple(cards), None, None, boost, stream.cursor)
            respin = card.multiplier
        boost *= respin
        stops.append(stream.below(len(rules.segments)))
    top_slot = None
    if rules.top_slot:
        [index] = stream.weighted((entry.weight for entry in rules.top_slot), 1)
        top_slot = TopSlot(rules.top_slot[index].spot, rules.top_slot[index].multiplier)
        boost *= top_slot.multiplier if top_slot.spot == landed else 1
    if rules.has_cards:
        return WheelSpunWithCards(tuple(stops), tuple(cards), landed, top_slot, boost, stream.cursor)
    return WheelSpun(tuple(stops), landed, top_slot, boost, stream.cursor)


def _draw_bonus(game: BonusGame, stream: Stream) -> PrizesShown | TokenWalked:
    match game:
        case Tiles():
            return _deal_tiles(game, stream)
        case Board():
            return _turn_board(game, stream)
        case Walk():
            return _walk(game, stream)


def _deal_tiles(tiles: Tiles, stream: Stream) -> PrizesShown:
    drawn = stream.weighted((prize.weight for prize in tiles.prizes), tiles.count)
    choice = None if tiles.player_chooses else stream.below(tiles.count)
    return PrizesShown(tuple(tiles.prizes[index].value for index in drawn), (), choice, stream.cursor)


def _turn_board(board: Board, stream: Stream) -> PrizesShown:
    products, unfinished, stops = [1] * board.options, set(range(board.options)), []
    while unfinished:
        stops.append(stream.below(len(board.cells)))
        for pointer in sorted(unfinished):
            cell = board.cells[(stops[-1] + board.pointers[pointer]) % len(board.cells)]
            if isinstance(cell, Factor):
                products[pointer] *= cell.times
            else:
                products[pointer] *= cell
                unfinished.remove(pointer)
    return PrizesShown(tuple(products), tuple(stops), None if board.player_chooses else 0, stream.cursor)


def _walk(walk: Walk, stream: Stream) -> TokenWalked:
    token, total, dice, stops = Token(walk.rolls), 0, list[tuple[int, int]](), []
    while token.rolls_left and len(dice) < walk.max_rolls:
        dice.append((stream.below(FACES) + 1, stream.below(FACES) + 1))
        token, change = token.rolled(walk, *dice[-1])
        total += -(total * change.percent // 100) if isinstance(change, Tax) else change
        stops.append(token.square)
    return TokenWalked(tuple(dice), tuple(stops), total, stream.cursor)
