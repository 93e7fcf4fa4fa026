"""Playing a wheel. What is drawn never depends on the bets or on a choice, so a whole table can share it."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from games.engines.wheel.rules import Board, Factor, Rules, Tiles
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
    """`prizes` has one for each option, and `stops` are a board's. All four are null while a choice is awaited."""

    prizes: tuple[int, ...] | None = None
    stops: tuple[int, ...] | None = None
    choice: int | None = None
    prize: int | None = None


@dataclass(frozen=True, slots=True)
class SpinOutcome:
    """`stops` are indices of the rules' segments: any respins, and then the one that pays."""

    stops: tuple[int, ...]
    spot: str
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


class State(Struct, frozen=True):
    rules: Rules
    bets: dict[str, int]
    spun: WheelSpun | None = None
    seal: str | None = None
    picked: int | None = None
    shown: PrizesShown | None = None

    @property
    def game(self) -> Tiles | Board | None:
        """The bonus game that the wheel has landed on."""
        return self.rules.spots[self.spun.spot].bonus if self.spun else None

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
        choice = self.picked if shown.choice is None else shown.choice
        return WheelBonus(shown.prizes, shown.stops, choice, None if choice is None else shown.prizes[choice])

    @property
    def payout(self) -> int:
        return self.paid(self.rules.max_odds)

    def paid(self, max_odds: int) -> int:
        if not (self.spun and self.spun.spot in self.bets and self.turn is Turn.OVER):
            return 0
        spot, bonus = self.rules.spots[self.spun.spot], self.bonus
        prize = bonus.prize if bonus and bonus.prize else 0
        return self.bets[spot.id] * (1 + min((spot.odds + prize) * self.spun.boost, max_odds))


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
    if not (game := rules.spots[spun.spot].bonus):
        return [spun]
    drawn = _draw_bonus(game, stream)
    return [spun, PrizesSealed(stream.seal(drawn.prizes), spun.cursor) if game.player_chooses else drawn]


def evolve(state: State, event: WheelSpun | PrizesSealed | OptionPicked | PrizesShown) -> State:
    match event:
        case WheelSpun():
            return State(state.rules, state.bets, event)
        case PrizesSealed():
            return replace(state, seal=event.seal)
        case OptionPicked():
            return replace(state, picked=event.choice)
        case PrizesShown():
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
    spun = state.spun
    return WheelOutcome(spun.stops, spun.spot, spun.top_slot, spun.boost, state.bonus, state.payout) if spun else None


def shared_outcome(state: State) -> SpinOutcome | None:
    spun = state.spun
    return SpinOutcome(spun.stops, spun.spot, spun.top_slot, spun.boost, state.bonus) if spun else None


def landed_on(spin: SpinOutcome) -> str:
    return spin.spot + f", at ×{spin.boost}" * (spin.boost > 1)


def split(state: State) -> dict[str, Share]:
    shares = {spot: Share(stake, 0) for spot, stake in state.bets.items()}
    if state.spun and (payout := state.payout):
        shares[state.spun.spot] = Share(state.bets[state.spun.spot], payout, state.paid(MAX_INTEGER) - payout)
    return shares


def segments_seen(state: State) -> list[str]:
    return list(map(state.rules.segment_label, state.spun.stops)) if state.spun else []


def prompt(state: State) -> Prompt:
    return Prompt(state.game.options, state.seal) if state.game else Prompt()


def has_bonus(state: State) -> bool:
    return state.game is not None


def _spin(rules: Rules, stream: Stream) -> WheelSpun:
    stops, boost = [stream.below(len(rules.segments))], 1
    while (landed := rules.segments[stops[-1]]) in rules.respins:
        boost *= rules.respins[landed]
        stops.append(stream.below(len(rules.segments)))
    top_slot = None
    if rules.top_slot:
        [index] = stream.weighted((entry.weight for entry in rules.top_slot), 1)
        top_slot = TopSlot(rules.top_slot[index].spot, rules.top_slot[index].multiplier)
        boost *= top_slot.multiplier if top_slot.spot == landed else 1
    return WheelSpun(tuple(stops), landed, top_slot, boost, stream.cursor)


def _draw_bonus(game: Tiles | Board, stream: Stream) -> PrizesShown:
    return _deal_tiles(game, stream) if isinstance(game, Tiles) else _turn_board(game, stream)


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
