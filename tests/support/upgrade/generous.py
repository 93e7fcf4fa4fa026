"""Shipped rules, changed so that bonuses come often. Prizes shrink to match, since a bet must return 75% to 100%."""

SCATTERS = {"dragons-gold": 3, "fruit-fiesta": 3, "golden-tiger": 3, "wild-west-riches": 4}  # to each blank


def with_frequent_bonuses(rules):
    return _slots(rules) if rules["kind"] == "slots" else _wheel(rules)


def _slots(rules):
    pays = {length: int(length) - 2 for length in rules["symbols"][0]["pays"]}
    symbols = [symbol | {"pays": pays} for symbol in rules["symbols"]]
    free_spins = rules["free_spins"]
    if rules["slug"] == "dragons-gold":  # its free spins pay twentyfold
        free_spins = free_spins | {"multiplier": {"start": 3, "step": 0, "max": 3}}
    bonus_reel = {"scatter": SCATTERS[rules["slug"]], "blank": 1}
    return rules | {"bonus_reel": bonus_reel, "symbols": symbols, "jackpots": [], "free_spins": free_spins}


def _wheel(rules):
    """The spot 2, on over a quarter of the wheel, gets a game in which the player picks."""
    spots = {spot["id"]: spot for spot in rules["spots"]}
    game = spots["cash-hunt"]["bonus"] | {"prizes": [{"value": value, "weight": 1} for value in (1, 2, 3)]}
    spots["2"] = spots["2"] | {"odds": 0, "bonus": game}
    return rules | {"spots": list(spots.values())}
