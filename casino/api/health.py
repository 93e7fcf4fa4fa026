"""What a load balancer or a supervisor asks."""

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from redis import RedisError

from casino.api import problems
from casino.api.base import answer
from casino.core import redis
from casino.core.failures import refusal_for
from casino.core.refusals import Unavailable
from casino.core.sql import run


def alive(request: HttpRequest) -> HttpResponse:
    return answer({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    try:
        run("SELECT FROM rules_game LIMIT 1")
        redis.client().ping()
    except DatabaseError as error:
        return problems.respond(refusal_for(error) or Unavailable("The database is not set up."))
    except RedisError:
        return problems.respond(Unavailable("Redis is not answering. Bets are still accepted."))
    return answer({"status": "ready"})
