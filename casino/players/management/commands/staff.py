"""casino staff"""

import re
import sys
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser
from django.db import transaction

from casino.core import clock, staff
from casino.core.commands import CasinoCommand
from casino.core.documents import quote
from casino.core.staff_log import COMMAND_LINE
from casino.core.usage import UsageError
from casino.players import brands


class Command(CasinoCommand):
    help = "Create a member of staff, or reset their role, password and second factor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", type=str.strip)
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("--role", choices=[role.value for role in staff.Role])
        action.add_argument("--disable", action="store_true", help="end their access")
        parser.add_argument("--password-stdin", action="store_true", help="read it instead of generating it")
        reach = parser.add_mutually_exclusive_group()
        reach.add_argument("--brand", action="append", metavar="SLUG", help="confine them to it; may be repeated")
        reach.add_argument("--all-brands", action="store_true", help="lift that. Without either, it stays as it is")

    def handle(self, *, name: str, role: str, disable: bool, password_stdin: bool, **options: Any) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_.@+-]{1,150}", name):
            raise UsageError(f"A name must be 1 to 150 of A-Z, a-z, 0-9 and . @ + - _, not {quote(name)}.")
        if disable:
            if not staff.disable(name=name, by=COMMAND_LINE, now=clock.now()):
                raise UsageError(f"There is no member of staff called {name}.")
            self.stdout.write(f"{name} can no longer sign in.")
            return
        brands.require_brands(slugs := options["brand"] or [])
        chosen, now = _read_password() if password_stdin else None, clock.now()
        with transaction.atomic():
            password = staff.appoint(name=name, role=staff.Role(role), password=chosen, by=COMMAND_LINE, now=now)
            if slugs or options["all_brands"]:
                brands.confine(name=name, brands=slugs, by=COMMAND_LINE, now=now)
        confinement = brands.confinement_of(User.objects.get(username=name))
        only = f", for {', '.join(sorted(confinement))} only" if confinement else ""
        self.stdout.write(f"{name} can sign in to the admin, in the role {role}{only}.")
        if not chosen:
            self.stdout.write(f"Password: {password}")


def _read_password() -> str:
    try:
        password = sys.stdin.buffer.readline(1024).decode("utf-8-sig").rstrip("\r\n")
        validate_password(password)
    except UnicodeDecodeError:
        raise UsageError("The password must be UTF-8 text.") from None
    except ValidationError as error:
        raise UsageError(" ".join(error.messages)) from None
    return password
