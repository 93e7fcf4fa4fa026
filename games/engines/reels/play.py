"""Playing a machine with reel strips. Each free spin is a step of its own, so a bonus can stop and go on anywhere."""

from dataclasses import dataclass, replace

from games.engines.reels.rules import MOST_SPINS, MOST_STEPS, Rules
from games.engines.reels.wins import Grid, wins_of
from games.sdk import (
    MAX_INTEGER,
    Action,
    Event,
    Invalid,
    Node,
    Offer,
    Prompt,
    Share,
    SpinsRequested,
    Stream,
    Strips,
    Turn,
    WrongState,
    accept_spins,
    offer_spins,
)


@dataclass(frozen=True, slots=True)
class Selection:
    """With `buy`, the round starts with its free spins, and `stake` is their cost."""

    buy: bool


@dataclass(frozen=True, slots=True)
class Win:
    """`line` counts from 0, and is null for ways. `win` is already multiplied."""

    symbol: str
    length: int
    line: int | None
    ways: int
    win: int


@dataclass(frozen=True, slots=True)
class Step:
    """`grid[reel][row]`. `scatters` is how many it shows."""

    grid: Grid
    multiplier: int
    wins: tuple[Win, ...]
    scatters: int
    scatter_win: int
    spins_won: int


@dataclass(frozen=True, slots=True)
class Spin:
    """Each stop is the top cell of its reel's window. Only a cascade has more than one step."""

    stops: tuple[int, ...]
    steps: tuple[Step, ...]
    win: int

    @property
    def spins_won(self) -> int:
        return sum(step.spins_won for step in self.steps)


@dataclass(frozen=True, slots=True)
class Outcome:
    """`spin` is null if the free spins were bought. `payout` is what has been won so far, and it alone is capped."""

    spin: Spin | None
    free_spins: tuple[Spin, ...]
    payout: int


@dataclass(frozen=True, slots=True)
class SpinPlayed(Event):
    spin: Spin
    cursor: int

    def describe(self) -> str:
        return f"Spun, and won {_in_words(self.spin)}"


@dataclass(frozen=True, slots=True)
class FreeSpinPlayed(Event):
    spin: Spin
    cursor: int

    def describe(self) -> str:
        return f"Played a free spin, and won {_in_words(self.spin)}"


@dataclass(frozen=True, slots=True)
class State:
    stake: int
    base_stake: int  # which wins count in: less than `stake` if the free spins were bought
    cap: int
    is_bought: bool = False
    awarded: int = 0
    spin: Spin | None = None
    free_spins: tuple[Spin, ...] = ()
    requested: int = 0
    won: int = 0
    cursor: int = 0

    @property
    def payout(self) -> int:
        return min(self.won, self.cap)

    @property
    def has_begun(self) -> bool:
        return self.is_bought or self.spin is not None

    @property
    def spins_left(self) -> int:
        return min(self.awarded, MOST_SPINS) - len(self.free_spins) if self.won < self.cap else 0

    @property
    def turn(self) -> Turn:
        if not self.has_begun:
            return Turn.DRAW
        if not self.spins_left:
            return Turn.OVER
        return Turn.DRAW if len(self.free_spins) < self.requested else Turn.SPINS


def start(rules: Rules, bet: Node) -> State:
    bet.fields("stake", optional=("selection",))
    bet["selection"].fields("buy")
    stake, is_buying = bet["stake"].integer(-MAX_INTEGER), bet["selection"]["buy"].boolean()
    if not bet.sound:
        return State(stake, stake, cap=0)
    if not is_buying:
        return State(rules.stakes.check(stake), stake, rules.max_win * stake)
    if not (buy := rules.buy):
        raise Invalid({"selection": ["This machine's free spins cannot be bought."]})
    base_stake = rules.stakes.times(buy.cost).check(stake, "The cost of the free spins") // buy.cost
    return State(stake, base_stake, rules.max_win * base_stake, is_bought=True, awarded=buy.spins)


def every_bet(rules: Rules, stake: int) -> list[dict[str, object]]:
    return [{"stake": stake}, *([{"stake": stake * rules.buy.cost, "selection": {"buy": True}}] if rules.buy else [])]


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    is_free = state.has_begun
    stops = tuple(stream.below(len(strip)) for strip in (rules.free_strips if is_free else rules.strips))
    spin = spin_at(rules, stops, state.base_stake, is_free=is_free)
    return [(FreeSpinPlayed if is_free else SpinPlayed)(spin, stream.cursor)]


def spin_at(rules: Rules, stops: tuple[int, ...], stake: int, *, is_free: bool) -> Spin:
    bonus, strips = (rules.free_spins, rules.free_strips) if is_free else (None, rules.strips)
    tops, steps = list(stops), []
    grid = tuple(_cells(strip, top, rules.rows) for strip, top in zip(strips, tops, strict=True))
    for number in range(MOST_STEPS):
        found, multiplier = wins_of(rules, grid), rules.step_multiplier(number) * (bonus.multiplier if bonus else 1)
        credit = stake // rules.credits * multiplier
        wins = tuple(Win(pay.symbol, pay.length, line, ways, pay.credits * ways * credit) for pay, line, ways in found)
        scatters = sum(window.count(rules.scatter.symbol) for window in grid)
        stakes, spins = rules.scatter.award(scatters)
        spins_won = 0 if bonus and not bonus.retrigger else spins
        steps.append(Step(grid, multiplier, wins, scatters, stakes * stake * multiplier, spins_won))
        if not (rules.cascade and (found or stakes or spins)):
            break
        gone = {cell for each in found for cell in each.cells(rules, grid)}
        grid = _fallen(strips, tops, grid, gone, rules.scatter.symbol if stakes or spins else None)
    return Spin(stops, tuple(steps), sum(step.scatter_win + sum(each.win for each in step.wins) for step in steps))


def evolve(state: State, event: SpinPlayed | FreeSpinPlayed | SpinsRequested) -> State:
    if isinstance(event, SpinsRequested):
        return replace(state, requested=event.through)
    spin, awarded = event.spin, state.awarded + event.spin.spins_won
    if isinstance(event, SpinPlayed):
        return State(state.stake, state.stake, state.cap, awarded=awarded, spin=spin, won=spin.win, cursor=event.cursor)
    played = (*state.free_spins, spin)
    return replace(state, free_spins=played, awarded=awarded, won=state.won + spin.win, cursor=event.cursor)


def offers(state: State) -> list[Offer]:
    return offer_spins(requested=state.requested, most=MOST_SPINS) if state.spins_left else []


def accept(state: State, action: Action) -> list[Event]:
    if not isinstance(action, SpinsRequested):
        raise WrongState("This game has nothing to pick.")
    if not state.awarded:
        raise WrongState(
            "This round has no free spins." if state.spin else "This round's spin has not been played yet."
        )
    return accept_spins(action, offers(state))


def outcome(state: State) -> Outcome | None:
    return Outcome(state.spin, state.free_spins, state.payout) if state.has_begun else None


def prompt(state: State) -> Prompt:
    return Prompt(spins_left=state.spins_left)


def split(state: State) -> dict[str, Share]:
    cut_off = state.awarded - len(state.free_spins) - state.spins_left
    return {"buy" if state.is_bought else "stake": Share(state.stake, state.payout, state.won - state.payout, cut_off)}


def symbols_seen(state: State) -> list[str]:
    return [window[0] for window in state.spin.steps[0].grid] if state.spin else []


def _cells(strip: tuple[str, ...], top: int, count: int) -> tuple[str, ...]:
    if top >= 0 and top + count <= len(strip):
        return strip[top : top + count]
    return tuple(strip[stop % len(strip)] for stop in range(top, top + count))


def _fallen(strips: Strips, tops: list[int], grid: Grid, gone: set[tuple[int, int]], scatter: str | None) -> Grid:
    """It moves `tops` up the strips, by as many cells as slide in."""
    windows = []
    for reel, window in enumerate(grid):
        kept = [cell for row, cell in enumerate(window) if (reel, row) not in gone and cell != scatter]
        tops[reel] -= (missing := len(window) - len(kept))
        windows.append((*_cells(strips[reel], tops[reel], missing), *kept))
    return tuple(windows)


def _in_words(spin: Spin) -> str:
    return f"{spin.win:,}" + f" and {spin.spins_won} free spins" * bool(spin.spins_won)
