"""Which roles may do what. Rights follow from the role and the brands alone, so there are none to grant or forget."""

from django.contrib.auth.models import User
from django.http import HttpRequest

from casino.core import second_factor
from casino.core.staff import Role, role_of
from casino.players.brands import Confinement, confinement_of

EVERYONE = frozenset(Role)
OVERSEERS = frozenset({Role.OPERATOR, Role.AUDITOR})
DESK = frozenset({Role.OPERATOR, Role.SUPPORT})
OPERATORS = frozenset({Role.OPERATOR})


DEVICE = "second_factor"  # in the session: the device whose code it was opened with


def role(request: HttpRequest) -> Role | None:
    if "casino.role" not in request.META:
        user = request.user
        request.META["casino.role"] = (
            role_of(user) if isinstance(user, User) and _has_proved_who(request, user) else None
        )
    found: Role | None = request.META["casino.role"]
    return found


def confinement(request: HttpRequest) -> Confinement:
    if "casino.confinement" not in request.META:
        user = request.user
        request.META["casino.confinement"] = confinement_of(user) if isinstance(user, User) else frozenset()
    found: Confinement = request.META["casino.confinement"]
    return found


def is_confined(request: HttpRequest) -> bool:
    return confinement(request) is not None


def _has_proved_who(request: HttpRequest, user: User) -> bool:
    """Setting up a second factor, or losing it, ends the sessions that were opened otherwise."""
    return user.is_staff and request.session.get(DEVICE) == second_factor.device_of(user)
