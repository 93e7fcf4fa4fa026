"""Playing a slot machine. Each free spin is a step of its own, so a bonus can stop and go on anywhere."""

from dataclasses import dataclass, replace

from games.engines.slots.lines import reader_for
from games.engines.slots.rules import CASES, MOST_SPINS, WILD, WINDOWS, Rules
from games.sdk import (
    Event,
    Node,
    Offer,
    OptionPicked,
    Prompt,
    Share,
    SpinsRequested,
    Stream,
    Turn,
    WrongState,
    accept_pick,
    accept_spins,
    offer_spins,
    read_single_stake,
)


@dataclass(frozen=True, slots=True)
class LineWin:
    """`win` includes the spin's multiplier, and comes before `max_win`."""

    line: int
    symbol: str
    length: int
    wilds: int
    win: int
    jackpot: str | None


@dataclass(frozen=True, slots=True)
class Spin:
    """`grid[reel][row]`. `scatters` are the three windows of the bonus reel."""

    grid: tuple[tuple[str, ...], ...]
    scatters: tuple[bool, ...]
    multiplier: int
    line_wins: tuple[LineWin, ...]
    win: int


@dataclass(frozen=True, slots=True)
class FreeSpinsBonus:
    """`cases` and `choice` are null until a case has been opened."""

    cases: tuple[int, ...] | None
    choice: int | None
    spins: tuple[Spin, ...]


@dataclass(frozen=True, slots=True)
class SlotsOutcome:
    """`payout` is what has been won so far."""

    spin: Spin
    bonus: FreeSpinsBonus | None
    payout: int


@dataclass(frozen=True, slots=True)
class SpinPlayed(Event):
    spin: Spin
    cursor: int

    def describe(self) -> str:
        return f"Spun, and won {self.spin.win:,}"


@dataclass(frozen=True, slots=True)
class CasesSealed(Event):
    """The cases themselves are not kept. They are drawn again from `cursor` once one is chosen."""

    seal: str
    cursor: int

    def describe(self) -> str:
        return "The bonus opened, with three sealed cases"


@dataclass(frozen=True, slots=True)
class CasesOpened(Event):
    cases: tuple[int, ...]
    spins_awarded: int
    cursor: int

    def describe(self) -> str:
        return f"The case held {self.spins_awarded} free spins"


@dataclass(frozen=True, slots=True)
class FreeSpinPlayed(Event):
    spin: Spin
    spins_awarded: int  # in all, with any that this spin added
    cursor: int

    def describe(self) -> str:
        return f"Played a free spin at ×{self.spin.multiplier}, and won {self.spin.win:,}"


@dataclass(frozen=True, slots=True)
class Bonus:
    seal: str | None = None
    choice: int | None = None
    cases: tuple[int, ...] | None = None
    awarded: int = 0
    requested: int = 0
    spins: tuple[Spin, ...] = ()

    @property
    def turn(self) -> Turn:
        if self.cases is None:
            return Turn.PICK if self.seal and self.choice is None else Turn.DRAW
        if len(self.spins) >= self.awarded:
            return Turn.OVER
        return Turn.DRAW if len(self.spins) < self.requested else Turn.SPINS


@dataclass(frozen=True, slots=True)
class State:
    stake: int
    spin: Spin | None = None
    bonus: Bonus | None = None
    payout: int = 0
    cursor: int = 0

    @property
    def turn(self) -> Turn:
        return self.bonus.turn if self.bonus else Turn.OVER if self.spin else Turn.DRAW


def start(rules: Rules, bet: Node) -> State:
    return State(read_single_stake(rules.stakes, bet))


def decide(rules: Rules, state: State, stream: Stream) -> list[Event]:
    bonus, free_spins = state.bonus, rules.free_spins
    if bonus is None:
        return [SpinPlayed(_spin(rules, state.stake, stream), stream.cursor)]
    if bonus.cases is None:
        cases = tuple(stream.take(free_spins.cases, CASES))
        if bonus.choice is None:
            return [CasesSealed(stream.seal(cases), state.cursor)]
        return [CasesOpened(cases, cases[bonus.choice], stream.cursor)]
    holding = bonus.spins[-1] if free_spins.sticky_wilds and bonus.spins else None
    spin = _spin(rules, state.stake, stream, free_spins.multiplier(len(bonus.spins)), holding)
    awarded = free_spins.after_scatters(bonus.awarded) if all(spin.scatters) else bonus.awarded
    return [FreeSpinPlayed(spin, awarded, stream.cursor)]


def evolve(
    state: State, event: SpinPlayed | CasesSealed | CasesOpened | FreeSpinPlayed | OptionPicked | SpinsRequested
) -> State:
    if isinstance(event, SpinPlayed):
        return State(
            state.stake, event.spin, Bonus() if all(event.spin.scatters) else None, event.spin.win, event.cursor
        )
    bonus = state.bonus or Bonus()
    match event:
        case CasesSealed():
            return replace(state, bonus=replace(bonus, seal=event.seal))
        case OptionPicked():
            return replace(state, bonus=replace(bonus, choice=event.choice))
        case CasesOpened():
            bonus = replace(bonus, cases=event.cases, awarded=event.spins_awarded)
            return replace(state, bonus=bonus, cursor=event.cursor)
        case SpinsRequested():
            return replace(state, bonus=replace(bonus, requested=event.through))
        case FreeSpinPlayed():
            bonus = replace(bonus, spins=(*bonus.spins, event.spin), awarded=event.spins_awarded)
            return replace(state, bonus=bonus, payout=state.payout + event.spin.win, cursor=event.cursor)


def offers(state: State) -> list[Offer]:
    if not (bonus := state.bonus) or bonus.turn is Turn.OVER:
        return []
    if bonus.choice is None:
        return [Offer(OptionPicked, choice=range(CASES))]
    return offer_spins(requested=bonus.requested, most=MOST_SPINS)


def accept(state: State, request: OptionPicked | SpinsRequested) -> list[Event]:
    if not (bonus := state.bonus):
        raise WrongState("This round has no bonus." if state.spin else "This round's spin has not been played yet.")
    if isinstance(request, SpinsRequested):
        if bonus.choice is None:
            raise WrongState("Pick a case before asking for free spins.")
        return accept_spins(request, offers(state))
    return accept_pick(request, options=CASES, chosen=bonus.choice)


def outcome(state: State) -> SlotsOutcome | None:
    if state.spin is None:
        return None
    if (bonus := state.bonus) is None:
        return SlotsOutcome(state.spin, None, state.payout)
    shown = FreeSpinsBonus(bonus.cases, bonus.choice if bonus.cases else None, bonus.spins)
    return SlotsOutcome(state.spin, shown, state.payout)


def prompt(state: State) -> Prompt:
    bonus = state.bonus or Bonus()
    return Prompt(spins_left=bonus.awarded - len(bonus.spins)) if bonus.cases else Prompt(CASES, bonus.seal)


def has_bonus(state: State) -> bool:
    return state.bonus is not None


def symbols_seen(state: State) -> list[str]:
    """Free spins are left out, since wilds can stick there."""
    return [cell for reel in state.spin.grid for cell in reel] if state.spin else []


def split(state: State) -> dict[str, Share]:
    spins = (state.spin, *(state.bonus.spins if state.bonus else ()))
    before_cap = sum(line.win for spin in spins if spin for line in spin.line_wins)
    return {"stake": Share(state.stake, state.payout, before_cap - state.payout)}


def _spin(rules: Rules, stake: int, stream: Stream, multiplier: int = 1, holding: Spin | None = None) -> Spin:
    names = [*(symbol.id for symbol in rules.symbols), WILD]
    cells = [names[index] for index in stream.weighted(rules.weights, rules.reels * rules.rows)]
    scatters = tuple(index == 0 for index in stream.weighted((rules.scatter, rules.blank), WINDOWS))
    if holding:
        held = (cell for reel in holding.grid for cell in reel)
        cells = [WILD if before == WILD else cell for before, cell in zip(held, cells, strict=True)]
    line_wins = tuple(
        LineWin(
            line, run.symbol, run.length, run.wilds, run.line_bets * multiplier * stake // len(rules.lines), run.jackpot
        )
        for line, run in reader_for(rules).wins(cells)
    )
    grid = tuple(tuple(cells[top : top + rules.rows]) for top in range(0, len(cells), rules.rows))
    win = min(sum(line.win for line in line_wins), rules.max_win * stake)
    return Spin(grid, scatters, multiplier, line_wins, win)
