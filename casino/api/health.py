"""What a load balancer or a supervisor asks."""

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse

from casino.api import problems
from casino.api.base import answer
from casino.core import failures, redis
from casino.core.refusals import Refusal, Unavailable
from casino.core.replication import Replication
from casino.core.sql import run
from games.seeds import restores

_CAN_COMMIT = "SELECT current_setting('transaction_read_only')::bool, EXISTS (SELECT FROM rules_game)"


def alive(request: HttpRequest) -> HttpResponse:
    return answer({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    """With `?exclude=redis` it follows whether bets are taken, which is what a load balancer wants to know."""
    if refusal := _database_refusal():
        return problems.respond(refusal)
    if request.GET.get("exclude") != "redis" and (problem := redis.problem()):
        return problems.respond(Unavailable(f"{problem} Bets are still accepted."))
    return answer({"status": "ready"})


def _database_refusal() -> Refusal | None:
    try:
        [(is_read_only, _)] = run(_CAN_COMMIT)
        replication = Replication.read(run)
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
