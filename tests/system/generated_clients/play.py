import sys

from evenhand_client import AuthenticatedClient
from evenhand_client.api.practice import practise
from evenhand_client.api.rounds import place_bet
from evenhand_client.models import PlaceBet, Practise

client = AuthenticatedClient(sys.argv[1], token=sys.argv[2], httpx_args={"trust_env": False})
for bet in (
    {"game": "respin-wheel", "bets": {"1": 10, "5": 20}},
    {"game": "keno", "stake": 10, "selection": {"risk": "low", "numbers": [1, 2, 3]}},
):
    round_ = place_bet.sync(client=client, body=PlaceBet.from_dict(bet), idempotency_key=bet["game"], prefer="wait=10")
    practice = practise.sync(client=client, body=Practise.from_dict(bet))
    print(round_.game, round_.status, round_.stake, practice.practice, type(practice.outcome).__name__)
