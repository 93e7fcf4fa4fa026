"""The bets that the campaign's clients choose from. Between them, they cover every game that the campaign installs."""

from random import Random

from benchmarks.harness.load import GAMES, Bets

BOOKS = "three-reels"
_EACH = 2500  # as many as the benchmarks have of each kind of game, so that the kinds come up about equally often
_random = Random(0)


def _stake(step: int) -> int:
    return step * _random.randint(1, 50)


def _board_wheel() -> dict[str, object]:
    spots = _random.sample(["1", "2", "5", "10", "2-rolls", "4-rolls"], _random.randint(1, 3))
    return {"game": "board-wheel", "bets": {spot: _stake(10) for spot in spots}}


def _hanabi_variant() -> dict[str, object]:
    return {"game": _random.choice(["hanabi-low", "hanabi-high"]), "stake": _stake(5)}


def _mines() -> dict[str, object]:
    return {"game": "mines", "stake": _stake(100), "selection": {"mines": _random.choice([1, 3, 5, 10, 24])}}


def _plinko() -> dict[str, object]:
    selection = {"rows": _random.choice([8, 12, 16]), "risk": _random.choice(["low", "medium", "high"])}
    return {"game": "plinko", "stake": _stake(10), "selection": selection}


def _limbo() -> dict[str, object]:
    target100 = _random.randint(101, _random.choice([200, 1000, 1_000_000]))
    return {"game": "limbo", "stake": _stake(100), "selection": {"target100": target100}}


def _blackjack() -> dict[str, object]:
    return {"game": "blackjack", "stake": _stake(10)}


def _books() -> dict[str, object]:
    if _random.random() < 0.1:
        return {"game": BOOKS, "stake": 50 * 10, "selection": {"mode": "bonus"}}
    return {"game": BOOKS, "stake": _stake(10)}


LIVE_BETS: Bets = [*GAMES["wheels"], *(_board_wheel() for _ in range(_EACH // 3))]
SOLO_BETS: Bets = [
    *LIVE_BETS,
    *(bet for kind, bets in GAMES.items() if kind != "wheels" for bet in bets),
    *(_hanabi_variant() for _ in range(_EACH // 2)),
    *(make() for make in (_mines, _plinko, _limbo, _books) for _ in range(_EACH)),
    *(_blackjack() for _ in range(2 * _EACH)),  # Few of its rounds offer a split or insurance, so it comes up more.
]
