"""Members of staff: Django users, each with one role."""

import secrets
from datetime import datetime
from enum import StrEnum
from functools import partial

from django.contrib.auth.models import Group, User
from django.db import transaction

from casino.core import journal, second_factor, staff_log


class Role(StrEnum):
    OPERATOR = "operator"
    SUPPORT = "support"
    AUDITOR = "auditor"


class StaffChanged(journal.Entry, frozen=True):
    """A member of staff's access, as it stood after a change. It is journalled so that a restore does not undo it."""

    username: str
    is_active: bool
    password_hash: str


def journal_member(instance: User, update_fields: frozenset[str] | None, **_details: object) -> None:
    """Receive `post_save`, which also covers the password changes that Django's own form makes."""
    if update_fields != frozenset(["last_login"]):
        state = instance.username, instance.is_active, instance.password
        journal.write(f"staff {instance.username}", partial(StaffChanged, *state))


def new_password() -> str:
    return secrets.token_hex(10)


def role_of(user: User) -> Role | None:
    name = user.groups.filter(name__in=list(Role)).values_list("name", flat=True).first()
    return Role(name) if name else None


def appoint(*, name: str, role: Role, password: str | None = None, by: str, now: datetime) -> str:
    """Create a member of staff, or reset their role, password and second factor, which ends their sessions."""
    password = password or new_password()
    with transaction.atomic():
        user, is_new = User.objects.get_or_create(username=name)
        before = None if is_new else {"role": role_of(user)}
        user.is_staff = user.is_active = True
        user.set_password(password)
        user.save()
        second_factor.remove(user)
        user.groups.set([Group.objects.get_or_create(name=role)[0]])
        action = "Created a member of staff" if is_new else "Reset a member of staff"
        staff_log.record(staff=by, action=action, subject=name, before=before, after={"role": role}, now=now)
    return password


def disable(*, name: str, by: str, now: datetime) -> bool:
    """False if there is nobody of that name."""
    with transaction.atomic():
        if found := User.objects.filter(username=name).first():
            found.is_active = False
            found.save(update_fields=["is_active"])
            staff_log.record(staff=by, action="Disabled a member of staff", subject=name, now=now)
    return bool(found)
