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
    if refusal := _database_refusal():
        return problems.respond(refusal)
    if request.GET.get("exclude") != "redis" and (problem := redis.problem()):
        return problems.respond(Unavailable(f"{problem} Bets are still accepted."))
    return json_response({"status": "ready"})


def _database_refusal() -> Refusal | None:
    try:
        [(is_read_only, _)] = query(_CAN_COMMIT)
        replication = Replication.read(query)
    except DatabaseError as error:
        return failures.refusal_for(error) or Unavailable("The database is not set up.")
    if is_read_only:
        failures.reconnect()
        return Unavailable(failures.READ_ONLY)
    if problem := replication.commit_problem():
        return Unavailable(problem)
    return Unavailable(failures.DISK_FULL) if failures.disk_was_full_lately() else _restore_refusal()


def _restore_refusal() -> Refusal | None:
    """Return why the seeds cannot be used just now, as after a restore, or None if they can."""
    try:
        restores.require_intact()
    except (Refusal, DatabaseError) as error:
        return failures.refusal_for(error) or Unavailable("The database is not set up.")
    return None
