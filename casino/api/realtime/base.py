"""The base class of the views that run on the event loop. It is one of Django's asynchronous views, and not DRF's."""

from contextlib import nullcontext
from functools import wraps
from typing import Any, ClassVar

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views import View
from rest_framework.generics import GenericAPIView
from rest_framework.views import APIView

from casino.api.admission import COSTLY_BODY_BYTES, Slot
from casino.api.authentication import PlayerAuthentication
from casino.api.base import ValidatedInput
from casino.api.policies import ScopedThrottle
from casino.api.request_parsing import bearer_token, parse_body
from casino.core import logs
from casino.core.batches import Batches
from casino.players.credentials import Identity, players_of

_POLICIES = ("authentication_classes", "permission_classes", "throttle_classes", "throttle_scope")
_TOKEN_ONLY = [[PlayerAuthentication], [], [ScopedThrottle], None]

_identities = Batches(players_of)


class AsyncView(ValidatedInput, View):
    """A view whose handlers are coroutines. They must not block, and neither must their serializers.

    The four policies below work as they do on a DRF view. If they ask only for a player's token, it is looked up in a
    batch. Otherwise DRF checks them in a thread, by dispatching the request to `policy_view`, which has the same
    policies and handlers that do nothing. The OpenAPI document is made from that view too. Setting any other of DRF's
    attributes would have no effect, so it is an error.
    """

    authentication_classes: Any = APIView.authentication_classes
    permission_classes: Any = APIView.permission_classes
    throttle_classes: Any = APIView.throttle_classes
    throttle_scope: str | None = None

    policy_view: ClassVar[type[APIView]]

    def __init_subclass__(cls) -> None:
        if unused := set(dir(cls)) & set(dir(GenericAPIView)) - set(dir(AsyncView)):
            raise TypeError(f"{cls.__name__} is not a DRF view, so it would ignore {unused}. It takes {_POLICIES}.")
        attributes = {name: getattr(cls, name) for name in dir(cls) if not hasattr(View, name)}
        for method in attributes.keys() & cls.http_method_names:
            attributes[method] = wraps(attributes[method])(lambda *_, **__: HttpResponse(status=204))
        cls.policy_view = type(cls.__name__, (APIView,), attributes)

    @classmethod
    def as_view(cls, **initkwargs: Any) -> Any:
        view: Any = super().as_view(**initkwargs)
        view.cls, view.initkwargs = cls.policy_view, initkwargs  # where drf-spectacular looks for a DRF view
        return view

    async def dispatch(self, request: HttpRequest, slot: Slot, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        self.slot, policies = slot, {name: getattr(self, name) for name in _POLICIES}
        if list(policies.values()) == _TOKEN_ONLY and (identity := await _identities.ask(bearer_token(request))):
            self.request.user = identity
            logs.note(player_id=identity.player_id)
        else:  # DRF sets `request.user`, or returns the refusal
            verdict = await slot.run(lambda: self.policy_view.as_view(**policies)(request, **kwargs))
            if verdict.status_code != 204:
                return verdict
        self.refuse_undeclared_input()
        response: HttpResponseBase = await getattr(self, self.request.method.lower())(request, **kwargs)
        return response

    @property
    def identity(self) -> Identity:
        identity: Identity = self.request.user
        return identity

    def parsed_body(self) -> dict[str, Any]:
        is_large = len(self.request.body) > COSTLY_BODY_BYTES
        with self.slot.counting_cpu() if is_large else nullcontext():
            return parse_body(self.request.body, self.request)
