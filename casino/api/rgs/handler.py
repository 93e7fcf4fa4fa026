"""Taking a front end's request through the API's own routing and admission control, and rewording its errors."""

import json
import re

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path

from casino.api import handler, problems
from casino.api.admission import COSTLY_BODY_BYTES
from casino.api.request_parsing import parse_body
from casino.api.rgs import views
from casino.core import refusals

PREFIX = "/rgs/"

_ROUTES = [
    path("wallet/play", views.Play.as_view()),
    path("wallet/end-round", views.EndRound.as_view()),
    path("wallet/authenticate", views.Authenticate.as_view()),
    path("wallet/balance", views.Balance.as_view()),
    path("bet/event", views.MarkEvent.as_view()),
    path("bet/replay/<str:game>/<int:version>/<str:mode>/<int:book>", views.Replay.as_view()),
]
_ERRORS = {
    refusals.InsufficientFunds.code: (400, "ERR_IPB"),
    refusals.Unauthenticated.code: (400, "ERR_IS"),
    refusals.LimitReached.code: (400, "ERR_GLE"),
    refusals.PlayerBlocked.code: (400, "ERR_GLE"),
    refusals.SelfExcluded.code: (400, "ERR_GLE"),
    refusals.GameDisabled.code: (500, "ERR_MAINTENANCE"),
    refusals.RateLimited.code: (500, "ERR_GEN"),
}
# Any origin may call these routes. They trust no cookie, so a page can do nothing unless it already has the token.
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*", "Access-Control-Max-Age": "7200"}


async def respond(request: HttpRequest, read_body: handler.ReadBody) -> HttpResponseBase:
    async def read_body_and_token(_most_bytes: int) -> int:
        """Put the body's `sessionID` where the API looks for a token. That is before admission, so it must be quick."""
        if (size := await read_body(COSTLY_BODY_BYTES)) > COSTLY_BODY_BYTES:
            raise refusals.TooLarge(f"A request's body may have at most {COSTLY_BODY_BYTES >> 10} KiB.")
        if request.method == "POST":
            token = parse_body(request.body, request).get("sessionID")
            if not (isinstance(token, str) and re.fullmatch("[!-~]+", token)):
                raise refusals.Unauthenticated("Send the session's token as `sessionID`.")
            request.META["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        return size

    response = await handler.answer(request, handler.route(request, read_body_and_token, PREFIX, _ROUTES))
    if response.status_code >= 400 and isinstance(response, HttpResponse):
        _reword_problem(response)
    for name, value in _CORS.items():
        response[name] = value
    return response


def _reword_problem(response: HttpResponse) -> None:
    problem = json.loads(response.content) if response["Content-Type"] == problems.MEDIA_TYPE else {}
    otherwise = (500, "ERR_GEN") if response.status_code >= 500 else (400, "ERR_VAL")
    response.status_code, error = _ERRORS.get(problem.get("code", ""), otherwise)
    response.content = msgspec.json.encode({"error": error, "message": problem.get("detail", "The request failed.")})
    response["Content-Type"] = "application/json"
