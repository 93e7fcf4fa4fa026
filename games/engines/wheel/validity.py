"""What a wheel must satisfy to be published. Each check runs if the parts that it reads are sound."""

from collections import Counter

from games.engines.wheel.rules import Board, Rules, Spot, Tiles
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
    check_weights(node["top_slot"], (entry.weight for entry in rules.top_slot))
    if "spots" in sound:
        _check_defined([entry["spot"] for entry in node["top_slot"].sound_items()], set(rules.spots), "a spot")
    if sound >= {"spots", "respins"}:
        _check_defined(node["segments"].sound_items(), {*rules.spots, *rules.respins}, "a spot or a respin")
    if sound >= {"segments", "respins"}:
        _check_repeating(node["segments"], rules.respin_segments, len(rules.segments), "Respins", "wheel")


def has_price(rules: Rules) -> bool:
    """Whether every spot has a finite return that means something."""
    boards = [spot.bonus for spot in rules.spots.values() if isinstance(spot.bonus, Board)]
    return (
        set(rules.segments) - set(rules.respins) == set(rules.spots)
        and all(spot.odds or spot.bonus for spot in rules.spots.values())
        and _is_finite(rules.respin_segments, len(rules.segments))
        and all(_is_finite(board.factors, len(board.cells)) for board in boards)
    )


def _check_spot(spot: Spot, node: Node) -> None:
    match spot.bonus:
        case None if spot.odds < 1:
            node["odds"].report("A spot must have odds of at least 1, or a bonus game.")
        case Tiles(prizes=prizes):
            check_weights(node["bonus"]["prizes"], (prize.weight for prize in prizes))
        case Board(cells=cells, pointers=pointers) as board:
            _check_repeating(node["bonus"]["cells"], board.factors, len(cells), "Factors", "board")
            if len({offset % len(cells) for offset in pointers}) < len(pointers):
                node["bonus"]["pointers"].report("Pointers must be distinct, but two of these read the same cell.")


def _check_defined(uses: list[Node], known: set[str], what: str) -> None:
    for use in uses:
        if use.value not in known:
            use.report(f"Every id used must be defined, and {quote(use.value)} is not {what}.")


def _check_repeating(node: Node, multipliers: Counter[int], places: int, name: str, whole: str) -> None:
    if 2 * multipliers.total() > places:
        node.report(f"{name} may fill at most half their {whole}, not {multipliers.total()} of {places} places.")
    elif not _is_finite(multipliers, places):
        node.report(
            f"The return must be finite. {name} here add up to {sum(multipliers.elements()):,}, "
            f"which must be less than the {places} places of their {whole}."
        )


def _is_finite(multipliers: Counter[int], places: int) -> bool:
    return sum(multipliers.elements()) < places
