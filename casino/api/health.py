"""The probes that a load balancer or a supervisor calls: /healthz and /readyz."""

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse

from casino.api import problems
from casino.api.renderers import json_response
from casino.core import failures, redis
from casino.core.database import query
from casino.core.refusals import Refusal, Unavailable
from casino.core.replication import Replication
from games.seeds import restores

_CAN_COMMIT = "SELECT current_setting('transaction_read_only')::bool, EXISTS (SELECT FROM rules_game)"


def alive(request: HttpRequest) -> HttpResponse:
    return json_response({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    """Report whether PostgreSQL and Redis work. With `?exclude=redis`, report only whether bets can be taken."""
    try:
        _require_usable_database()
    except (Refusal, DatabaseError) as error:
        return problems.respond(failures.refusal_for(error) or Unavailable("The database is not set up."))
    if request.GET.get("exclude") != "redis" and (problem := redis.problem()):
        return problems.respond(Unavailable(f"{problem} Bets are still accepted."))
    return json_response({"status": "ready"})


def _require_usable_database() -> None:
    """Raise a refusal if the database cannot commit a bet, or if its seeds cannot be used, as after a restore."""
    [(is_read_only, _)] = query(_CAN_COMMIT)
    replication = Replication.read(query)
    if is_read_only:
        failures.reconnect()
        raise Unavailable(failures.READ_ONLY)
    if problem := replication.commit_problem():
        raise Unavailable(problem)
    if failures.disk_was_full_lately():
        raise Unavailable(failures.DISK_FULL)
    restores.require_intact()
