"""What a rules document says, and the patterns that a prize can be for."""

from dataclasses import dataclass

from games.sdk import BINGO_LINES, Node, Stakes, report_repeats

MOST_CARDS = 24

PATTERNS: dict[str, tuple[tuple[int, ...], ...]] = {
    "line": BINGO_LINES,
    "corners": ((0, 4, 20, 24),),
    "blackout": (tuple(range(25)),),
}
"""For each pattern, the sets of cells of which any one completes it."""


@dataclass(frozen=True, slots=True)
class Rules:
    stakes: Stakes  # whose step is the price of a card
    return100: int
    min_players: int
    shares: dict[str, int]  # of the pot, in per cent, by pattern and in the order of the prizes

    def prizes(self, stakes: int) -> dict[str, int]:
        """Return each pattern's prize, given all that a pot's bets have staked. The last takes whatever is left."""
        pot = stakes * self.return100 // 100
        *earlier, last = self.shares
        amounts = {pattern: pot * self.shares[pattern] // 100 for pattern in earlier}
        return amounts | {last: pot - sum(amounts.values())}


def read(node: Node, stakes: Stakes) -> Rules:
    shares, prizes = {}, node["prizes"].items(1, len(PATTERNS))
    for prize in prizes:
        prize.fields("pattern", "share")
        shares[prize["pattern"].one_of(*PATTERNS)] = prize["share"].integer(1, 100)
    report_repeats([prize["pattern"] for prize in prizes], "A pattern has only one prize")
    return Rules(stakes, node["return100"].integer(1, 99), node["min_players"].integer(2, 100), shares)


def check(rules: Rules, node: Node) -> None:
    if node["prizes"].sound and (total := sum(rules.shares.values())) != 100:
        node["prizes"].report(f"The shares must add up to 100, not {total}.")
    if not node["stake"].sound:
        return
    price = rules.stakes.step
    if rules.stakes.min != price:
        node["stake"]["min"].report(f"Must be the same as the step, {price}, because both are the price of a card.")
    if (cards := rules.stakes.max // price) > MOST_CARDS:
        node["stake"]["max"].report(f"A stake can buy at most {MOST_CARDS} cards, and this would buy {cards:,}.")
    if node["return100"].sound and price * rules.return100 % 100:
        given = price * rules.return100 / 100
        node["return100"].report(f"A card must add a whole number of coins to the pot, and would add {given}.")
