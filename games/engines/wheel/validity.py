"""What a wheel must satisfy to be published. Each check runs if the parts that it reads are sound."""

from fractions import Fraction

from games.engines.wheel.rules import Board, Deck, Rules, Spot, Tiles
from games.sdk import Node, check_weights, quote, report_repeats


def check(rules: Rules, node: Node) -> None:
    sound = {name for name in ("segments", "spots", "respins") if node[name].sound}
    spots, respins = node["spots"].sound_items(), node["respins"].sound_items()
    report_repeats([each["id"] for each in spots + respins], "Ids must not repeat, and a respin is never a spot")
    report_repeats([spot["name"] for spot in spots], "Names must not repeat")
    for spot in spots:
        if spot["id"].sound:
            _check_spot(rules.spots[spot["id"].value], spot)
        if "segments" in sound and spot["id"].value not in rules.segments:
            spot.report(f"Every spot must have a segment, and {quote(spot['id'].value)} has none.")
    for respin in respins:
        if isinstance(deck := rules.respins.get(respin["id"].value), Deck):
            check_weights(respin["cards"], deck.weights)
    check_weights(node["top_slot"], (entry.weight for entry in rules.top_slot))
    if "spots" in sound:
        _check_defined([entry["spot"] for entry in node["top_slot"].sound_items()], set(rules.spots), "a spot")
    if sound >= {"spots", "respins"}:
        _check_defined(node["segments"].sound_items(), {*rules.spots, *rules.respins}, "a spot or a respin")
    if sound >= {"segments", "respins"}:
        count = sum(segment in rules.respins for segment in rules.segments)
        _check_repeating(node["segments"], count, _sum_of_respins(rules), len(rules.segments), "Respins", "wheel")


def has_price(rules: Rules) -> bool:
    """Whether every spot has a finite return that means something."""
    boards = [spot.bonus for spot in rules.spots.values() if isinstance(spot.bonus, Board)]
    return (
        set(rules.segments) - set(rules.respins) == set(rules.spots)
        and all(spot.odds or spot.bonus for spot in rules.spots.values())
        and _sum_of_respins(rules) < len(rules.segments)
        and all(sum(board.factors.elements()) < len(board.cells) for board in boards)
    )


def _check_spot(spot: Spot, node: Node) -> None:
    match spot.bonus:
        case None if spot.odds < 1:
            node["odds"].report("A spot must have odds of at least 1, or a bonus game.")
        case Tiles(prizes=prizes):
            check_weights(node["bonus"]["prizes"], (prize.weight for prize in prizes))
        case Board(cells=cells, pointers=pointers) as board:
            count, total = board.factors.total(), Fraction(sum(board.factors.elements()))
            _check_repeating(node["bonus"]["cells"], count, total, len(cells), "Factors", "board")
            if len({offset % len(cells) for offset in pointers}) < len(pointers):
                node["bonus"]["pointers"].report("Pointers must be distinct, but two of these read the same cell.")


def _check_defined(uses: list[Node], known: set[str], what: str) -> None:
    for use in uses:
        if use.value not in known:
            use.report(f"Every id used must be defined, and {quote(use.value)} is not {what}.")


def _check_repeating(node: Node, count: int, total: Fraction, places: int, name: str, whole: str) -> None:
    if 2 * count > places:
        node.report(f"{name} may fill at most half their {whole}, not {count} of {places} places.")
    elif total >= places:
        node.report(
            f"The return must be finite. {name} here add up to {float(total):,.15g}, "
            f"which must be less than the {places} places of their {whole}."
        )


def _sum_of_respins(rules: Rules) -> Fraction:
    """A segment with cards counts as their mean multiplier, cash being 0."""
    return sum(((card.multiplier or 0) * share for card, share in rules.respin_segments.items()), Fraction())
