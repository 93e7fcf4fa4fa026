"""DRF's permission and throttle classes. They raise our own refusals, whose messages name the cause."""

from typing import Any

from rest_framework.permissions import BasePermission
from rest_framework.throttling import BaseThrottle

from casino.core import rates
from casino.players.operator_keys import require_scope


class HasScope(BasePermission):
    """Requires the operator key to have the scope that the view's `scopes` gives for the request's method."""

    def has_permission(self, request: Any, view: Any) -> bool:
        require_scope(request.user, view.scopes["GET" if request.method == "HEAD" else request.method])
        return True


class ScopedThrottle(BaseThrottle):
    """Counts a request against the rate in `settings.RATES` that the view's `throttle_scope` names, if it has one.

    DRF's `ScopedRateThrottle` is not used, because its count is neither atomic nor kept while Redis is away.
    """

    def allow_request(self, request: Any, view: Any) -> bool:
        if scope := getattr(view, "throttle_scope", None):
            rates.count(scope, request.user.pk if request.user else rates.address_of(request))
        return True
