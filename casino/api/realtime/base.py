"""The base class of the views that run on the event loop. It is one of Django's asynchronous views, and not DRF's."""

from contextlib import nullcontext
from functools import cache, wraps
from typing import Any, ClassVar

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views import View
from rest_framework.exceptions import ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from casino.api.admission import COSTLY_BODY_BYTES, Slot
from casino.api.authentication import PlayerAuthentication
from casino.api.base import ValidatedInput
from casino.api.policies import ScopedThrottle
from casino.api.realtime.identities import identities
from casino.api.request_parsing import bearer_token, parse_body
from casino.core import logs
from casino.core.refusals import Refusal
from casino.players.credentials import Identity

_POLICIES = ("authentication_classes", "permission_classes", "throttle_classes", "throttle_scope")
_TOKEN_ONLY = [[PlayerAuthentication], [], [ScopedThrottle], None]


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

    checks_session_itself = False  # whether the handler refuses an ended session, and so needs no look-up before it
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
        self.slot = slot
        has_usual_policies = [getattr(self, name) for name in _POLICIES] == _TOKEN_ONLY
        if (
            has_usual_policies
            and self.checks_session_itself
            and (known := identities.remembered(bearer_token(request)))
        ):
            self._set_user(known)
            try:
                return await self._handle(request, kwargs)
            except (Refusal, ValidationError):
                # A request from a session that has ended is told only that, whatever else is wrong with it.
                if refusal := await self._check_policies(request, kwargs, has_usual_policies):
                    return refusal
                raise
        return await self._check_policies(request, kwargs, has_usual_policies) or await self._handle(request, kwargs)

    async def _check_policies(self, request: HttpRequest, kwargs: Any, are_usual: bool) -> HttpResponseBase | None:
        """Set `request.user`, or return the response that refuses the request."""
        if are_usual and (identity := await identities.look_up(bearer_token(request))):
            self._set_user(identity)
            return None
        policies = {name: getattr(self, name) for name in _POLICIES}
        verdict: HttpResponseBase = await self.slot.run(lambda: self.policy_view.as_view(**policies)(request, **kwargs))
        return None if verdict.status_code == 204 else verdict

    def _set_user(self, identity: Identity) -> None:
        self.request.user = identity
        logs.note(player_id=identity.player_id)

    async def _handle(self, request: HttpRequest, kwargs: Any) -> HttpResponseBase:
        self.refuse_undeclared_input()
        response: HttpResponseBase = await getattr(self, self.request.method.lower())(request, **kwargs)
        return response

    def _validate(self, serializer_class: type[Serializer[Any]], data: Any) -> dict[str, Any]:
        """Validate with one serializer for all requests, as DRF does for all the items of a list.

        Building a serializer's fields costs more than validating a bet does. Sharing one is safe on the event loop,
        where nothing else runs during a validation.
        """
        serializer = _shared_serializer(serializer_class)
        serializer.initial_data = data
        _shared_context.update(request=self.request, view=self)
        try:
            return dict(serializer.run_validation(data))
        finally:
            _shared_context.clear()

    @property
    def identity(self) -> Identity:
        identity: Identity = self.request.user
        return identity

    def parsed_body(self) -> dict[str, Any]:
        is_large = len(self.request.body) > COSTLY_BODY_BYTES
        with self.slot.counting_cpu() if is_large else nullcontext():
            return parse_body(self.request.body, self.request)


_shared_context: dict[str, Any] = {}  # holds the request only while its body is being validated


@cache
def _shared_serializer(serializer_class: type[Serializer[Any]]) -> Serializer[Any]:
    return serializer_class(context=_shared_context)
