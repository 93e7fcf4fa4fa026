"""The answers that a later release changes on purpose. Each new value is held to what the old answer implies."""

from fractions import Fraction
from math import isclose

MOST_CAP_COST_POINTS = 0.01  # the caps of the shipped machines are almost never reached
WIDEST_INTERVAL_POINTS = 0.02  # a price that the upgrade had not worked out again would span the whole return


def intended_changes(old, new):
    """Return the names of this object's fields that have changed in the intended way. All others must be equal."""
    if "rtp_percent" in old and "rtp_interval_percent" in new and "rtp_interval_percent" not in old:
        return _after_the_cap(old, new) | _newly_known(old, new)
    if "cursor" in old and str(new.get("cursor")).startswith(f"{old['cursor']}-"):
        return {"cursor"}  # version 0.2.0 adds a part, and the brand's checks go on from a cursor without it
    return set()


def _newly_known(old, new):
    """Since version 0.2.0, a machine with cascades has a standard deviation, where the answer used to be null."""
    was_unknown = old.get("standard_deviation", 0) is None
    return {"standard_deviation"} if was_unknown and type(new.get("standard_deviation")) is float else set()


def _after_the_cap(old, new):
    """Since version 0.2.0, a bet's return allows for its cap. So do its edge and cost, even where that is not exact."""
    returned, interval = new["rtp_percent"], new["rtp_interval_percent"]
    if old["cap_cost"] is not None:
        is_right = interval is None and returned == float(100 * (Fraction(old["rtp"]) - Fraction(old["cap_cost"])))
        return {"rtp_percent"} if is_right else set()
    edge = 100 - returned
    is_right = (
        interval is not None
        and interval[0] <= returned <= interval[1]
        and interval[1] - interval[0] <= WIDEST_INTERVAL_POINTS
        and 0 <= old["rtp_percent"] - returned <= MOST_CAP_COST_POINTS
        and isclose(new["house_edge_percent"], edge)
        and isclose(new["cost_per_hour"], old["cost_per_hour"] * edge / old["house_edge_percent"])
    )
    return {"rtp_percent", "house_edge_percent", "cost_per_hour"} if is_right else set()
