"""The base classes of the DRF views. Their default policies are in `REST_FRAMEWORK`, in `casino.settings`."""

from typing import Any, ClassVar, TypeVar, cast

from django.db.models import Model, QuerySet
from django.utils.functional import cached_property
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from casino.api.authentication import OperatorAuthentication, OptionalPlayerAuthentication
from casino.api.openapi import NO_CONTRACT, Contract
from casino.api.policies import HasScope
from casino.api.serializers import NoBody, NoQuery
from casino.core.refusals import Invalid
from casino.players.credentials import Identity
from casino.players.models import OperatorKey, Scope

M = TypeVar("M", bound=Model)


class ValidatedInput:
    """Validates a request's query and body with the serializers that its handler's `@route` declares."""

    request: Any

    @cached_property
    def validated_query(self) -> dict[str, Any]:
        values = self._validate(self._contract.query, self.request.GET.dict())
        if repeated := [name for name, given in self.request.GET.lists() if len(given) > 1]:
            raise Invalid({name: ["Must be given only once."] for name in repeated})
        return values

    @cached_property
    def validated_body(self) -> dict[str, Any]:
        return self._validate(self._contract.body, self.parsed_body())

    def parsed_body(self) -> Any:
        return self.request.data

    def refuse_undeclared_input(self) -> None:
        """Refuse any field in a query or a body that the handler does not take, and so would never look at."""
        if self._contract.query is NoQuery and self.request.META["QUERY_STRING"]:
            self._validate(NoQuery, self.request.GET.dict())
        if self._contract.body is NoBody and self.request.body:
            self._validate(NoBody, self.parsed_body())

    @cached_property
    def _contract(self) -> Contract:
        return getattr(getattr(self, self.request.method.lower()), "contract", NO_CONTRACT)

    def _validate(self, serializer_class: type[Serializer[Any]], data: Any) -> dict[str, Any]:
        serializer = serializer_class(data=data, context={"request": self.request, "view": self})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class BaseView(ValidatedInput, GenericAPIView[Any]):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.refuse_undeclared_input()

    def paginate(self, rows: QuerySet[M], ordering: str) -> list[M]:
        """Return the page that the query asks for. `ordering` is a unique field, with a minus for newest first."""
        self.ordering = ordering
        return list(self.paginate_queryset(rows) or [])


class PublicView(BaseView):
    """A view that needs no token."""

    authentication_classes = [OptionalPlayerAuthentication]
    throttle_scope = "requests to public routes"

    @property
    def identity(self) -> Identity | None:
        return cast(Identity | None, self.request.user)


class PlayerView(BaseView):
    """A view that needs a player's token."""

    @property
    def identity(self) -> Identity:
        return cast(Identity, self.request.user)


class OperatorView(BaseView):
    """A view that needs an operator key with the scope that `scopes` gives for the request's method."""

    authentication_classes = [OperatorAuthentication]
    permission_classes = [*BaseView.permission_classes, HasScope]
    scopes: ClassVar[dict[str, Scope]]

    @property
    def operator_key(self) -> OperatorKey:
        return cast(OperatorKey, self.request.user)
