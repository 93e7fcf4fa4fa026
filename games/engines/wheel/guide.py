"""A wheel's rules in words."""

from games.engines.wheel.rules import Board, Rules, Spot, Tiles
from games.sdk import Topic
from games.sdk import gettext as _


def topics(rules: Rules) -> list[Topic]:
    play = (
        _("Put a stake on one or more spots. The wheel has {count} segments, each as likely.").format(
            count=len(rules.segments)
        ),
        _("The stake on the spot where it stops comes back, with the odds and any prize. Other stakes are lost."),
    )
    spots = ((spot.label, str(rules.segments.count(spot.id)), _pays(spot)) for spot in rules.spots.values())
    found = [Topic(_("How to play"), play, ((_("Spot"), _("Segments"), _("Pays, to one")), *spots))]
    if rules.respin_segments:
        multipliers = _(" or ").join(f"×{multiplier}" for multiplier in sorted(rules.respin_segments))
        text = _("On {multipliers}, the wheel spins again, and the win is multiplied. They stack.")
        found.append(Topic(_("Respins"), (text.format(multipliers=multipliers),)))
    if rules.top_slot:
        found.append(_top_slot(rules))
    for spot in rules.spots.values():
        if spot.bonus:
            found.append(
                Topic(spot.label, *(_tiles(spot.bonus) if isinstance(spot.bonus, Tiles) else _board(spot.bonus)))
            )
    cap = _("{odds} to one, all multipliers included.").format(odds=f"{rules.max_odds:,}")
    return [*found, Topic(_("The most that a spot pays"), (cap,))]


def default_in_words(rules: Rules) -> str:
    return _(
        "If you have not chosen by then, you get the first option. "
        "At the live table, you get it when the time for picking ends."
    )


def _pays(spot: Spot) -> str:
    return _(" and ").join([f"{spot.odds:,}"] * bool(spot.odds) + [_("the prize")] * bool(spot.bonus))


def _top_slot(rules: Rules) -> Topic:
    total, rows = sum(entry.weight for entry in rules.top_slot), []
    for spot in rules.spots.values():
        if hits := [entry for entry in rules.top_slot if entry.spot == spot.id and entry.multiplier > 1]:
            multipliers = ", ".join(f"×{each}" for each in sorted({entry.multiplier for entry in hits}))
            rows.append((spot.label, multipliers, f"{sum(entry.weight for entry in hits) / total:.2%}"))
    text = _("With each spin, the top slot may name a spot and a multiplier. If that spot wins, its win is multiplied.")
    return Topic(_("Top slot"), (text,), ((_("Spot"), _("Multipliers"), _("Chance of one")), *rows))


def _tiles(tiles: Tiles) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    total = sum(prize.weight for prize in tiles.prizes)
    if tiles.player_chooses:
        text = _("Each of {count} tiles gets a prize. You choose one while they are sealed.")
    else:
        text = _("Each of {count} tiles gets a prize. One of them is then drawn for you.")
    rows = ((f"{prize.value:,}", f"{100 * prize.weight / total:.3g}%") for prize in tiles.prizes)
    return (text.format(count=tiles.count),), ((_("Prize"), _("Chance on each tile")), *rows)


def _board(board: Board) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
    sentences = {
        _("A board of {cells} cells stops at random."): True,
        _("You choose one of {pointers} pointers while their prizes are sealed."): board.player_chooses,
        _("A multiplier applies to the prize to come, and the board turns again."): bool(board.factors),
    }
    text = " ".join(sentence for sentence, applies in sentences.items() if applies)
    prizes = ((f"{prize:,}", str(cells)) for prize, cells in sorted(board.prizes.items()))
    factors = ((f"×{factor}", str(cells)) for factor, cells in sorted(board.factors.items()))
    return (text.format(cells=len(board.cells), pointers=board.options),), ((_("Prize"), _("Cells")), *prizes, *factors)
