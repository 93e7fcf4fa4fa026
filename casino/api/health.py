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
    refusal = why_not_ready(needs_redis=request.GET.get("exclude") != "redis")
    return problems.respond(refusal) if refusal else json_response({"status": "ready"})


def why_not_ready(*, needs_redis: bool = True) -> Refusal | None:
    """Return what keeps the system from being ready, or None if it is."""
    try:
        _require_usable_database()
    except (Refusal, DatabaseError) as error:
        return failures.refusal_for(error) or Unavailable("The database is not set up.")
    if needs_redis and (problem := redis.problem()):
        return Unavailable(f"{problem} Bets are still accepted.")
    return None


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
