"""What a keno rules document says."""

from dataclasses import dataclass

from games.sdk import MAX_ITEMS, Node, Stakes, report_repeats

FIELDS = ("numbers", "balls", "risks")


@dataclass(frozen=True, slots=True)
class Rules:
    stakes: Stakes
    numbers: int
    balls: int
    risks: dict[str, tuple[tuple[int, ...], ...]]  # by id: for 1, 2… picks, the payout per 100 for 0, 1… hits


def bet_name(risk: str, picks: int) -> str:
    return f"{risk}/{picks}"


def read(node: Node, stakes: Stakes) -> Rules:
    numbers = node["numbers"].integer(1, MAX_ITEMS)
    most = numbers if node["numbers"].sound else MAX_ITEMS
    return Rules(
        stakes, numbers, node["balls"].integer(1, most), dict(_risk(each, most) for each in node["risks"].items(1))
    )


def check(rules: Rules, node: Node) -> None:
    risks = node["risks"].sound_items()
    report_repeats([risk["id"] for risk in risks], "Ids must not repeat")
    if node["stake"].sound:
        for row in (row for risk in risks for row in risk["pay100"].sound_items()):
            rules.stakes.check_pay100(row)


def _risk(node: Node, most_picks: int) -> tuple[str, tuple[tuple[int, ...], ...]]:
    node.fields("id", "pay100")
    rows = enumerate(node["pay100"].items(1, min(most_picks, MAX_ITEMS - 1)), 1)
    return node["id"].text(), tuple(
        tuple(pay.integer() for pay in row.items(picks + 1, picks + 1)) for picks, row in rows
    )
