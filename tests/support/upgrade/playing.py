"""Playing each shipped game over HTTP, in a way that every release understands."""

from tests.support.processes import eventually

SLOTS = ("dragons-gold", "fruit-fiesta", "golden-tiger", "wild-west-riches")
_WITH_BONUS_GAMES = ("1", "2", "5", "10", "coin-flip", "cash-hunt", "pachinko", "crazy-time")
# A bet on every spot, so that a wheel pays wherever it stops.
WHEELS = {
    "money-wheel": dict.fromkeys(_WITH_BONUS_GAMES, 10),
    "top-slot-wheel": dict.fromkeys(_WITH_BONUS_GAMES, 10),
    "respin-wheel": dict.fromkeys(("1", "2", "5", "10", "20", "40"), 10),
}
BETS = {
    "bingo": {"stake": 100},
    "keno": {"stake": 100, "selection": {"risk": "medium", "numbers": [3, 7, 12, 25, 38]}},
    **{game: {"stake": 50} for game in SLOTS},
    **{game: {"bets": bets} for game, bets in WHEELS.items()},
}
CHOICE = 1  # not the 0 that is taken for a player who makes none
HOUR = 3600
REASON = "To have something to upgrade"


def bet_on(game, **more):
    return {"game": game, **BETS[game], **more}


def reaching(player, round_id, *statuses):
    def there():
        round_ = player.get(f"rounds/{round_id}", {"Prefer": "wait=10"}).body
        return round_["status"] in statuses and round_

    return eventually(there)


def at_rest(player, round_id):
    return reaching(player, round_id, "awaiting_pick", "awaiting_spins", "awaiting_action", "settled")


def bet_live(player, bet):
    """Place the bet on the first spin that takes it, and return its round."""

    def attempt():
        spin = player.get(f"tables/{bet['game']}").body
        if spin.get("phase") != "betting":
            return None
        answer = player.post("rounds", bet | {"table_spin": spin["spin"]})
        assert answer.status == 201 or answer.refusal == (409, "betting_closed"), answer.body
        return answer.status == 201 and answer.body

    return eventually(attempt)


def ask(player, round_id, route, **body):
    answer = player.post(f"rounds/{round_id}/{route}", body)
    assert answer.status in (200, 202), answer.body


def play_out(player, round_id):
    round_ = at_rest(player, round_id)
    while round_["status"] == "awaiting_action":  # Mines: open one tile, and cash out
        step = round_["next"]["step"]
        ask(
            player, round_id, "actions", step=step, action={"type": "cash_out"} if step else {"type": "open", "tile": 3}
        )
        round_ = at_rest(player, round_id)
    if round_["status"] == "awaiting_pick":
        ask(player, round_id, "pick", choice=CHOICE)
        round_ = at_rest(player, round_id)
    if round_["status"] == "awaiting_spins":
        ask(player, round_id, "spins", through=10_000)
    return reaching(player, round_id, "settled")


def to_verify(round_):
    """The body of `POST verify` for a round that was played as here."""
    seeds = {name: round_["fairness"][name] for name in ("server_seed", "server_seed_hash", "client_seed", "nonce")}
    if round_["game"] not in BETS:
        fields = ("game", "rules_version", "actions", *(["bets"] if round_["bets"] else ["stake", "selection"]))
        return {name: round_[name] for name in fields if round_[name] is not None} | seeds
    choice = 0 if round_["finished_by"] else CHOICE
    return bet_on(round_["game"], rules_version=round_["rules_version"], choice=choice, **seeds)
