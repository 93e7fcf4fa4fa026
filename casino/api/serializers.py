"""The serializers of requests' bodies and queries. Their docstrings appear in the OpenAPI document."""

from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.api.fields import Day, Flag, Hex64, Id, Line, Locale, Moment, Text, Username, Whole, WholeInQuery
from casino.core.documents import MAX_INTEGER, quote
from casino.players.models import LONGEST_EXTERNAL_ID
from games.jackpots.terms import MOST_JACKPOTS
from games.rounds.free_rounds import MOST_IN_A_GRANT
from games.rounds.schemas import of_each_game
from games.rules.figures import MOST_ROUNDS_PER_HOUR, ROUNDS_PER_HOUR
from games.sdk.playing import BET_FIELDS, MOST_ACTIONS

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
_CURRENCY = "One of your brand's. Its first if left out."

# These bound the size of the answer to a request that is full of unknown fields.
MOST_NAMES_REPORTED = 10
LONGEST_NAME_REPORTED = 100


class StrictSerializer(serializers.Serializer[Any]):
    """An unknown field is refused, even if its value is null. An optional field that is null counts as left out."""

    default_error_messages = {"unknown": "Unknown field. The known fields are {known}."}

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):  # as a nested serializer's value may be
            raise serializers.ValidationError(f"Must be an object, not {quote(data)}.")
        if unknown := [name for name in data if name not in self.fields]:
            message = self.error_messages["unknown"].format(known=", ".join(self.fields))
            errors = {name[:LONGEST_NAME_REPORTED]: [message] for name in unknown[:MOST_NAMES_REPORTED]}
            raise serializers.ValidationError(errors)
        given = {name: value for name, value in data.items() if value is not None or self.fields[name].required}
        return dict(super().to_internal_value(given))


class NoBody(StrictSerializer):
    default_error_messages = {"unknown": "Unknown field. This route takes no body."}


class NoQuery(StrictSerializer):
    default_error_messages = {"unknown": "Unknown field. This route takes no query parameters."}


class EnrolPlayer(StrictSerializer):
    external_id = Line(1, LONGEST_EXTERNAL_ID, help_text="Your own id for this player.")
    date_of_birth = Day()


class GiveCredit(StrictSerializer):
    amount = Whole(1)
    reason = Text(1, 500, help_text="Kept for good, so leave personal details out.")
    currency = Text(1, 10, help_text=_CURRENCY, **OPTIONAL)


class TakeDebit(GiveCredit):
    pass


class StartSession(StrictSerializer):
    currency = Text(1, 10, help_text=_CURRENCY, **OPTIONAL)
    game = Text(1, 50, help_text="The slug of the game that `url` opens. The lobby if left out.", **OPTIONAL)
    locale = Locale(**OPTIONAL)
    return_url = Line(1, 2000, help_text="Where the player goes on leaving: on one of your origins.", **OPTIONAL)
    expires_in = Whole(1, int(settings.SESSION_LIFETIME.total_seconds()), help_text="In seconds.", **OPTIONAL)
    wallet_token = Line(1, 2000, help_text="If the brand has a wallet of its own: sent with each call.", **OPTIONAL)


class RedeemLaunch(StrictSerializer):
    brand = Text(1, 50)
    code = Text(1, 100)


class Register(StrictSerializer):
    username = Username()
    password = Text(8, 256)
    date_of_birth = Day()


class SignIn(StrictSerializer):
    username = Text(1, 150)
    password = Text(1, 256)


class ChangePassword(StrictSerializer):
    password = Text(1, 256)
    new_password = Text(8, 256)


class ResetPassword(StrictSerializer):
    code = Text(1, 200, help_text="From the link that support gave to the player.")
    new_password = Text(8, 256)


class SetLimit(StrictSerializer):
    amount = Whole(0, allow_null=True, help_text="In minutes, or the session's currency. Null lifts the limit.")


class SetPlayersLimit(SetLimit):
    amount = Whole(0, allow_null=True, help_text="In minutes, or the currency's smallest unit. Null lifts the limit.")
    currency = Text(1, 10, help_text=_CURRENCY, **OPTIONAL)


class ExcludeSelf(StrictSerializer):
    """Give either `days` or `permanent`."""

    days = Whole(1, 1825, required=False)
    permanent = Flag(required=False)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if ("days" in values) == values.get("permanent", False):
            raise serializers.ValidationError({"days": ["Give either a number of days, or permanent as true."]})
        return values


class SetStatus(StrictSerializer):
    status = serializers.ChoiceField(["active", "blocked"])
    reason = Text(1, 500, help_text="Kept for good, so leave personal details out.")


class Rotate(StrictSerializer):
    client_seed = Line(1, 64, help_text="For the next pair. Unchanged if left out.", **OPTIONAL)
    server_seed_hash = Hex64(**OPTIONAL)


class ForEngine(serializers.Field[Any, Any, Any, Any]):
    """A field that is passed on as it came, for the game's engine to check."""

    def __init__(self, help_text: str, required: bool = False) -> None:
        super().__init__(help_text=help_text, required=required)

    def to_internal_value(self, data: Any) -> Any:
        return data


@extend_schema_field({"type": "integer", "minimum": 1, "maximum": MAX_INTEGER})
class Coins(ForEngine):
    pass


@extend_schema_field({"type": "object", "additionalProperties": {"type": "integer"}})
class Bets(ForEngine):
    pass


@extend_schema_field(of_each_game("selection"))
class Selection(ForEngine):
    pass


@extend_schema_field(of_each_game("action"))
class Action(ForEngine):
    def to_internal_value(self, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("type"), str)):
            raise serializers.ValidationError(f"Must be an object with a type, not {quote(data)}.")
        return data


@extend_schema_field({"type": "array", "items": of_each_game("action"), "maxItems": MOST_ACTIONS})
class Actions(ForEngine):
    def to_internal_value(self, data: Any) -> Any:
        if not (isinstance(data, list) and len(data) <= MOST_ACTIONS):
            raise serializers.ValidationError(f"Must be a list of up to {MOST_ACTIONS:,} actions, not {quote(data)}.")
        return data


class Bet(StrictSerializer):
    game = Text(1, 50, help_text="A game's slug, from `GET games`.")
    stake = Coins("In the currency's smallest unit.")
    bets = Bets("In place of `stake`, for a game with several spots to bet on.")
    selection = Selection("For a game in which the player selects something.")

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        values = super().to_internal_value(data)
        bet = {name: values.pop(name) for name in BET_FIELDS if name in values}
        return {**values, "bet": bet}


class PlaceBet(Bet):
    rules_version = Whole(1, help_text="The bet is refused if this version is no longer current.", **OPTIONAL)
    server_seed_hash = Hex64(help_text="The bet is refused if your own seed pair has another.", **OPTIONAL)
    table_spin = Whole(1, help_text="To bet at the live table: the number of the spin that is taking bets.", **OPTIONAL)
    free_rounds = Id(help_text="From `GET me`. It plays one of them, at the bet that was granted.", **OPTIONAL)


class GrantFreeRounds(Bet):
    count = Whole(1, MOST_IN_A_GRANT)
    expires_at = Moment()
    currency = Text(1, 10, help_text=_CURRENCY, **OPTIONAL)


class Pick(StrictSerializer):
    choice = Whole(0, help_text="Which sealed option, from 0.")


class PlaySpins(StrictSerializer):
    through = Whole(1, help_text="Play until this many free spins have been played in all. A large number plays all.")


class TakeAction(StrictSerializer):
    step = Whole(0, help_text="The round's `next.step`.")
    action = Action("One of those that `next.actions` offers.", required=True)


class WholeRound(Bet):
    actions = Actions("Taken in order until the round ends. If they run out, it is finished as for an absent player.")
    choice = Whole(0, required=False, help_text="For a pick that `actions` leave open. Ignored where there is none.")
    finish = Flag(default=True, help_text="If false, a round whose `actions` run out is left waiting, with its `next`.")


class Practise(WholeRound):
    show_bonus = Flag(default=False, help_text="Take the first nonce that opens a bonus.")


class BeaconGiven(StrictSerializer):
    chain = Hex64()
    round = Whole(1)
    signature = Text(96, 96)


class HashChainGiven(StrictSerializer):
    first_spin = Whole(1)
    commitment = Hex64()


class JackpotGiven(StrictSerializer):
    slug = Text(1, 50)
    contribution = Whole(0)
    reset = Whole(0)
    one_in = Whole(1)


class Verify(WholeRound):
    jackpots = serializers.ListField(
        child=JackpotGiven(), max_length=MOST_JACKPOTS, help_text="The answer says which of them are won.", **OPTIONAL
    )
    hash_chain = HashChainGiven(help_text="Its links are not followed here. `casino verify` does that.", **OPTIONAL)
    table_seq = Whole(1, help_text="For a bet that shares a pot.", **OPTIONAL)
    pot_hash = Hex64(help_text="Of a pot that is small enough. `casino verify` recomputes any.", **OPTIONAL)
    beacon = BeaconGiven(help_text="Its signature is checked only if it is quicknet's.", **OPTIONAL)
    rules_version = Whole(1)
    server_seed = Hex64()
    server_seed_hash = Hex64(**OPTIONAL)
    client_seed = Text(0, 255)
    nonce = Whole(0)


class Paging(StrictSerializer):
    cursor = Text(1, 64, required=False, help_text="From `next`.")
    limit = WholeInQuery(1, 500, default=50)


class DayQuery(StrictSerializer):
    day = Day(required=False, help_text="In UTC. Today if left out.")


class PlayerFilter(Paging):
    external_id = Line(1, LONGEST_EXTERNAL_ID, required=False, help_text="Only the player who has exactly this id.")


class EventPaging(Paging):
    limit = WholeInQuery(1, 500, default=500)


class RoundFilter(Paging):
    game = Text(1, 50, required=False)
    open = serializers.BooleanField(required=False, help_text="Only open rounds, or only settled ones.")
    key = Text(1, 255, required=False, help_text="The Idempotency-Key that placed the round.")


class FeedQuery(StrictSerializer):
    after = Text(0, 64, required=False, help_text="The last `cursor`. From the very beginning if left out.")
    limit = WholeInQuery(1, 1000, default=100)


class StreamQuery(StrictSerializer):
    table = Text(1, 50, required=False, help_text="The slug of a live table to follow. This needs no token.")


class Period(StrictSerializer):
    since = Day(required=False, help_text="The first UTC day to include.")
    until = Day(required=False, help_text="The last.")

    def validate(self, days: dict[str, Any]) -> dict[str, Any]:
        if "since" in days and "until" in days and days["since"] > days["until"]:
            raise serializers.ValidationError({"until": ["Must not be before since."]})
        return days


class ReportQuery(Period):
    since = Day(required=False, help_text="The first of your brand's days to include. If left out, 30 days are.")
    until = Day(required=False, help_text="The last. Today if left out.")
    cursor = Text(1, 100, required=False, help_text="From `next`.")
    limit = WholeInQuery(1, 5000, default=1000)


class LeaderboardQuery(Period):
    since = Day(required=False, help_text="The first of your brand's days to include. If left out, 7 days are.")
    until = Day(required=False, help_text="The last. Today if left out.")
    currency = Text(1, 10, required=False, help_text=_CURRENCY)
    by = serializers.ChoiceField(["staked", "paid", "multiplier"], default="staked")
    game = Text(1, 50, required=False, help_text="A game's slug. Every game if left out.")
    limit = WholeInQuery(1, 500, default=50)


class Pace(StrictSerializer):
    stake = WholeInQuery(
        1, required=False, help_text="For jackpots and the cost per hour. The lowest stake if left out."
    )
    rounds_per_hour = WholeInQuery(1, MOST_ROUNDS_PER_HOUR, default=ROUNDS_PER_HOUR)


class GameFilter(Paging, Pace):
    pass
