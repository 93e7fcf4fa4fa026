"""The protocol's requests and answers. Every amount in them is in millionths of a whole unit of its currency."""

from typing import Any

from msgspec import Raw, Struct, field
from rest_framework import serializers

from casino.api.fields import Text
from casino.api.serializers import StrictSerializer
from casino.core.documents import quote

LONGEST_EVENT = 1000


class _Millionths(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        """Take a whole number, or what JavaScript makes of one: 4.1 times a million is 4099999.9999999995 there."""
        if type(data) not in (int, float) or not 0 < data < 2**80 or abs(data - round(data)) > 0.001:
            raise serializers.ValidationError(f"Must be a whole number of millionths, above 0, not {quote(data)}.")
        millionths: int = round(data)
        return millionths


class SessionRequest(StrictSerializer):
    """A request that has only `sessionID`. The protocol is not ours, so a field that we do not know is ignored."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        return super().to_internal_value({name: value for name, value in data.items() if name in self.fields})


class PlayRequest(SessionRequest):
    amount = _Millionths()
    mode = Text(1, 200, required=False)


class EventRequest(SessionRequest):
    event = Text(0, LONGEST_EVENT)


class Balance(Struct, frozen=True):
    amount: int
    currency: str


class Round(Struct, frozen=True, rename="camel"):
    bet_id: int = field(name="betID")
    amount: int  # the base stake
    payout: int
    payout_multiplier: float
    cost_multiplier: float
    active: bool  # while a win waits to be collected
    mode: str
    event: str | None
    state: Raw  # the book's events


class Jurisdiction(Struct, frozen=True, kw_only=True, rename="camel"):
    social_casino: bool = True
    disabled_fullscreen: bool = False
    disabled_turbo: bool = False
    disabled_super_turbo: bool = False
    disabled_autoplay: bool = False
    disabled_slamstop: bool = False
    disabled_spacebar: bool = False
    disabled_buy_feature: bool
    display_net_position: bool = False
    display_rtp: bool = field(name="displayRTP")
    display_session_timer: bool = False
    minimum_round_duration: int = 0


class Config(Struct, frozen=True, rename="camel"):
    min_bet: int
    max_bet: int
    step_bet: int
    default_bet_level: int
    bet_levels: list[int]
    jurisdiction: Jurisdiction


class Replay(Struct, frozen=True, rename="camel"):
    payout_multiplier: float
    cost_multiplier: float
    state: Raw
