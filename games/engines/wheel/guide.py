"""A wheel's rules in words."""

from games.engines.wheel.rules import Board, BonusGame, Deck, Rules, Spot, Tiles
from games.engines.wheel.walk import Square, Tax, Walk
from games.sdk import Topic, number
from games.sdk import gettext as _

Words = tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]  # paragraphs, and a table


def topics(rules: Rules) -> list[Topic]:
    play = (
        _("Put a stake on one or more spots. The wheel has {count} segments, each as likely.").format(
            count=len(rules.segments)
        ),
        _("The stake on the spot where it stops comes back, with the odds and any prize. Other stakes are lost."),
    )
    spots = ((_(spot.label), str(rules.segments.count(spot.id)), _pays(spot)) for spot in rules.spots.values())
    found = [Topic(_("How to play"), play, ((_("Spot"), _("Segments"), _("Pays, to one")), *spots))]
    respins = {name: respin for name, respin in rules.respins.items() if name in rules.segments}
    if plain := {respin for respin in respins.values() if isinstance(respin, int)}:
        multipliers = _(" or ").join(f"×{multiplier}" for multiplier in sorted(plain))
        text = _("On {multipliers}, the wheel spins again, and the win is multiplied. They stack.")
        found.append(Topic(_("Respins"), (text.format(multipliers=multipliers),)))
    found += (_cards(name, deck, rules) for name, deck in respins.items() if isinstance(deck, Deck))
    if rules.top_slot:
        found.append(_top_slot(rules))
    found += (Topic(_(spot.label), *_bonus(spot.bonus)) for spot in rules.spots.values() if spot.bonus)
    cap = _("{odds} to one, all multipliers included.").format(odds=number(rules.max_odds))
    return [*found, Topic(_("The most that a spot pays"), (cap,))]


def bet_in_words(rules: Rules, bet: str) -> str:
    return _(rules.spots[bet].label)


def default_in_words(rules: Rules) -> str:
    return _(
        "If you have not chosen by then, you get the first option. "
        "At the live table, you get it when the time for picking ends."
    )


def _pays(spot: Spot) -> str:
    return _(" and ").join([number(spot.odds)] * bool(spot.odds) + [_("the prize")] * bool(spot.bonus))


def _top_slot(rules: Rules) -> Topic:
    total, rows = sum(entry.weight for entry in rules.top_slot), []
    for spot in rules.spots.values():
        if hits := [entry for entry in rules.top_slot if entry.spot == spot.id and entry.multiplier > 1]:
            multipliers = ", ".join(f"×{each}" for each in sorted({entry.multiplier for entry in hits}))
            rows.append((_(spot.label), multipliers, number(sum(entry.weight for entry in hits) / total, ".2%")))
    text = _("With each spin, the top slot may name a spot and a multiplier. If that spot wins, its win is multiplied.")
    return Topic(_("Top slot"), (text,), ((_("Spot"), _("Multipliers"), _("Chance of one")), *rows))


def _cards(name: str, deck: Deck, rules: Rules) -> Topic:
    text = _(
        "On {count} segments, “{name}”, a card is drawn. A multiplier spins the wheel again, and multiplies "
        "the win. Cash ends the spin: every stake comes back, with that much to one, times any multipliers."
    ).format(count=rules.segments.count(name), name=_(name))
    rows = (
        (
            f"×{card.multiplier}" if card.multiplier else _("Cash of {cash}").format(cash=card.cash),
            number(float(chance), ".2%"),
        )
        for card, chance in deck.chances
    )
    return Topic(_("Cards"), (text,), ((_("Card"), _("Chance")), *rows))


def _bonus(game: BonusGame) -> Words:
    return _tiles(game) if isinstance(game, Tiles) else _board(game) if isinstance(game, Board) else _walk(game)


def _walk(walk: Walk) -> Words:
    def face(square: Square) -> str:
        return _("jail") if square == "jail" else f"−{square.percent}%" if isinstance(square, Tax) else str(square)

    paragraphs = {
        _(
            "A token starts on square 0, and moves by the sum of two dice, {rolls} times. A double gives another roll, "
            "up to {most} in all. Each number that it lands on is added to the prize, which may be 0."
        ): True,
        _("Each time that it reaches or passes square 0, all numbers are doubled."): True,
        _("A tax takes its share of the prize so far."): any(isinstance(each, Tax) for each in walk.squares),
        _("“Jail” sends it to square {jail}, which then pays nothing. Only a double moves it on."): "jail"
        in walk.squares,
    }
    values = {"rolls": walk.rolls, "most": walk.max_rolls, "jail": walk.jail}
    rows = (
        (f"{first}–{min(first + 10, len(walk.squares)) - 1}", ", ".join(map(face, walk.squares[first : first + 10])))
        for first in range(0, len(walk.squares), 10)
    )
    texts = tuple(text.format_map(values) for text, applies in paragraphs.items() if applies)
    return texts, ((_("Squares"), _("In order")), *rows)


def _tiles(tiles: Tiles) -> Words:
    total = sum(prize.weight for prize in tiles.prizes)
    if tiles.player_chooses:
        text = _("Each of {count} tiles gets a prize. You choose one while they are sealed.")
    else:
        text = _("Each of {count} tiles gets a prize. One of them is then drawn for you.")
    rows = ((number(prize.value), number(100 * prize.weight / total, ".3g") + "%") for prize in tiles.prizes)
    return (text.format(count=tiles.count),), ((_("Prize"), _("Chance on each tile")), *rows)


def _board(board: Board) -> Words:
    sentences = {
        _("A board of {cells} cells stops at random."): True,
        _("You choose one of {pointers} pointers while their prizes are sealed."): board.player_chooses,
        _("A multiplier applies to the prize to come, and the board turns again."): bool(board.factors),
    }
    text = " ".join(sentence for sentence, applies in sentences.items() if applies)
    prizes = ((number(prize), str(cells)) for prize, cells in sorted(board.prizes.items()))
    factors = ((f"×{factor}", str(cells)) for factor, cells in sorted(board.factors.items()))
    return (text.format(cells=len(board.cells), pointers=board.options),), ((_("Prize"), _("Cells")), *prizes, *factors)
