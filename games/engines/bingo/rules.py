"""What a bingo rules document says."""

from dataclasses import dataclass

from games.sdk import BINGO_BALLS, Node, Stakes


@dataclass(frozen=True, slots=True)
class Rules:
    stakes: Stakes
    balls: int
    pay100: tuple[int, ...]

    def pay100_for(self, lines: int) -> int:
        return self.pay100[min(lines, len(self.pay100) - 1)]


def lines_label(lines: int) -> str:
    return f"{lines} line" + "s" * (lines != 1)


def read(node: Node, stakes: Stakes) -> Rules:
    balls = node["balls"].integer(1, BINGO_BALLS)
    return Rules(stakes, balls, tuple(entry.integer() for entry in node["pay100"].items(1)))


def check(rules: Rules, node: Node) -> None:
    if node["stake"].sound:
        rules.stakes.check_pay100(node["pay100"])
