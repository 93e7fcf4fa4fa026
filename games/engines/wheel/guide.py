"""A wheel's rules in words."""

from games.engines.sheet import Topic
from games.engines.wheel.rules import Board, Rules, Spot, Tiles


def topics(rules: Rules) -> list[Topic]:
    play = (
        f"Put a stake on one or more spots. The wheel has {len(rules.segments)} segments, each as likely.",
        "The stake on the spot where it stops comes back, with the odds and any prize. Other stakes are lost.",
    )
    spots = ((spot.label, str(rules.segments.count(spot.id)), _pays(spot)) for spot in rules.spots.values())
    found = [Topic("How to play", play, (("Spot", "Segments", "Pays, to one"), *spots))]
    if rules.respin_segments:
        multipliers = " or ".join(f"×{multiplier}" for multiplier in sorted(rules.respin_segments))
        found.append(
            Topic("Respins", (f"On {multipliers}, the wheel spins again, and the win is multiplied. They stack.",))
        )
    if rules.top_slot:
        found.append(_top_slot(rules))
    for spot in rules.spots.values():
        if spot.bonus:
            found.append(
                Topic(spot.label, *(_tiles(spot.bonus) if isinstance(spot.bonus, Tiles) else _board(spot.bonus)))
            )
    return [*found, Topic("The most that a spot pays", (f"{rules.max_odds:,} to one, all multipliers included.",))]


def _pays(spot: Spot) -> str:
    return " and ".join([f"{spot.odds:,}"] * bool(spot.odds) + ["the prize"] * bool(spot.bonus))


def _top_slot(rules: Rules) -> Topic:
    total, rows = sum(entry.weight for entry in rules.top_slot), []
    for spot in rules.spots.values():
        if hits := [entry for entry in rules.top_slot if entry.spot == spot.id and entry.multiplier > 1]:
            multipliers = ", ".join(f"×{each}" for each in sorted({entry.multiplier for entry in hits}))
            rows.append((spot.label, multipliers, f"{sum(entry.weight for entry in hits) / total:.2%}"))
    text = "With each spin, the top slot may name a spot and a multiplier. If that spot wins, its win is multiplied."
    return Topic("Top slot", (text,), (("Spot", "Multipliers", "Chance of one"), *rows))


def _tiles(tiles: Tiles) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    total = sum(prize.weight for prize in tiles.prizes)
    chooser = "You choose one while they are sealed." if tiles.player_chooses else "One of them is then drawn for you."
    rows = ((f"{prize.value:,}", f"{100 * prize.weight / total:.3g}%") for prize in tiles.prizes)
    return (f"Each of {tiles.count} tiles gets a prize. {chooser}",), (("Prize", "Chance on each tile"), *rows)


def _board(board: Board) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    text = f"A board of {len(board.cells)} cells stops at random."
    text += f" You choose one of {board.options} pointers while their prizes are sealed." * board.player_chooses
    text += " A multiplier applies to the prize to come, and the board turns again." * bool(board.factors)
    prizes = ((f"{prize:,}", str(cells)) for prize, cells in sorted(board.prizes.items()))
    factors = ((f"×{factor}", str(cells)) for factor, cells in sorted(board.factors.items()))
    return (text,), (("Prize", "Cells"), *prizes, *factors)
