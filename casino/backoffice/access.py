"""Which roles may do what. Rights follow from the role alone, so there are none to grant or forget."""

from django.contrib.auth.models import User
from django.http import HttpRequest

from casino.core.staff import Role, role_of

EVERYONE = frozenset(Role)
OVERSEERS = frozenset({Role.OPERATOR, Role.AUDITOR})
DESK = frozenset({Role.OPERATOR, Role.SUPPORT})
OPERATORS = frozenset({Role.OPERATOR})


def role(request: HttpRequest) -> Role | None:
    if "casino.role" not in request.META:
        user = request.user
        request.META["casino.role"] = role_of(user) if isinstance(user, User) and user.is_staff else None
    found: Role | None = request.META["casino.role"]
    return found
