"""What a slot machine must satisfy to be published. Each check runs if the parts that it reads are sound."""

from fractions import Fraction
from itertools import pairwise

from games.engines.slots.lines import jackpot_line_bets, winning_runs
from games.engines.slots.rules import FIELDS, SHORTEST_RUN, WILD, Rules
from games.sdk import Node, check_weights, quote, report_repeats


def check(rules: Rules, node: Node) -> None:
    sound = {name for name in ("stake", *FIELDS) if node[name].sound}
    _check_names(node)
    report_repeats(node["lines"].sound_items(), "Lines must be distinct")
    _check_cases(rules, node["free_spins"])
    check_weights(node["symbols"], rules.weights)
    check_weights(node["bonus_reel"], (rules.scatter, rules.blank))
    if sound >= {"reels", "symbols"}:
        _check_paytable(rules, node["symbols"])
    if sound >= {"reels", "symbols", "wild", "lines", "jackpots", "max_win"}:
        _check_jackpots(rules, node["jackpots"])
    if sound >= {"reels", "symbols", "wild", "lines", "stake"}:
        _check_whole_payouts(rules, node["stake"])


def _check_names(node: Node) -> None:
    symbols = node["symbols"].sound_items()
    for symbol in symbols:
        if symbol["id"].value == WILD:
            symbol["id"].report(f"A symbol is never {quote(WILD)}: that id is the wild's.")
    report_repeats([symbol["id"] for symbol in symbols], "Ids must not repeat")
    report_repeats([symbol["name"] for symbol in symbols], "Names must not repeat")
    report_repeats([jackpot["name"] for jackpot in node["jackpots"].sound_items()], "Names must not repeat")


def _check_cases(rules: Rules, node: Node) -> None:
    cases, most = node["cases"].sound_items(), rules.free_spins.max_spins
    report_repeats(cases, "The three cases must be distinct")
    for case in cases:
        if node["max_spins"].sound and case.value > most:
            case.report(f"A case must be within max_spins, {most}, and {case.value} is not.")


def _check_paytable(rules: Rules, symbols: Node) -> None:
    lengths = range(SHORTEST_RUN, rules.reels + 1)
    for index, (higher, lower) in enumerate(pairwise(rules.symbols), 1):
        for length in lengths:
            if higher.pays[length] < lower.pays[length]:
                symbols[index]["pays"][str(length)].report(
                    f"A higher symbol never pays less than a lower, but {quote(higher.id)} pays "
                    f"{higher.pays[length]} and this {lower.pays[length]}."
                )
    top, lowest = rules.symbols[0], rules.symbols[-1]
    for shorter, longer in pairwise(lengths):
        if lowest.pays[longer] <= top.pays[shorter]:
            symbols[len(rules.symbols) - 1]["pays"][str(longer)].report(
                f"The lowest symbol's run of {longer} must pay more than the top symbol's run of {shorter}, "
                f"which pays {top.pays[shorter]}."
            )


def _check_jackpots(rules: Rules, jackpots: Node) -> None:
    runs = [run for run in winning_runs(rules) if run.jackpot]
    values = [jackpot_line_bets(rules, jackpot) for jackpot in rules.jackpots]
    for index, (jackpot, value) in enumerate(zip(rules.jackpots, values, strict=True)):
        place, labelled = jackpots[index], [run for run in runs if run.jackpot == jackpot.name]
        if index and value >= values[index - 1]:
            place.report(f"Jackpots must have falling values, but {value} line bets follows {values[index - 1]}.")
        if value > rules.max_win * len(rules.lines):
            place.report(f"A jackpot must be within max_win, but this pays {value / len(rules.lines):g} stakes.")
        if not labelled:
            place.report("Every jackpot must be able to be won, but no line can take this one.")
        if other := next((run for run in labelled if run.line_bets != value), None):
            place.report(
                f"Every line that takes a jackpot must win exactly its value, {value} line bets, "
                f"but one with {other.wilds} wilds wins {other.line_bets}."
            )


def _check_whole_payouts(rules: Rules, stake_node: Node) -> None:
    # Multipliers are whole, so what is whole in the base spin is whole in every free spin.
    for run in winning_runs(rules):
        if stake := rules.stakes.fractional(Fraction(run.line_bets, len(rules.lines))):
            stake_node.report(
                f"Every payout must be a whole number, but at a stake of {stake} over {len(rules.lines)} lines, "
                f"a run of {run.length} {quote(run.symbol)} would pay {stake * run.line_bets / len(rules.lines):g}."
            )
            return
