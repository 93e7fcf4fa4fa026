"""What a rules document says."""

from dataclasses import dataclass

from games.sdk import Node, Stakes, quote

FEWEST_ROWS, MOST_ROWS = 4, 20
SIDES = ("Left", "Right")  # a bounce of 0, and of 1


@dataclass(frozen=True)
class Table:
    risk: str
    pay100: tuple[int, ...]  # for each slot from the left, the payout for each 100 staked

    @property
    def rows(self) -> int:
        return len(self.pay100) - 1

    @property
    def name(self) -> str:
        return f"{self.risk}/{self.rows}"


@dataclass(frozen=True)
class Rules:
    stakes: Stakes
    tables: tuple[Table, ...]


def read(node: Node, stakes: Stakes) -> Rules:
    tables: dict[str, Table] = {}
    for entry in node["tables"].items(least=1):
        table = read_table(entry)
        if not entry.sound:
            continue  # its stand-ins could pass for a repeat
        if table.name in tables:
            entry.report(f"There is already a table for {quote(table.name)}.")
        tables[table.name] = table
    return Rules(stakes, tuple(tables.values()))


def read_table(node: Node) -> Table:
    node.fields("risk", "pay100")
    slots = node["pay100"].items(FEWEST_ROWS + 1, MOST_ROWS + 1)
    return Table(node["risk"].text(), tuple(slot.integer() for slot in slots))


def check(rules: Rules, node: Node) -> None:
    if node["stake"].sound:
        for entry in node["tables"].sound_items():
            rules.stakes.check_pay100(entry["pay100"])
