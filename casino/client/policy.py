"""The content security policy: no page runs an inline script, or loads anything from another host."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_COMMON = "default-src 'self'; img-src 'self' data:; object-src 'none'; "
_COMMON += "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_INLINE_STYLES = "; style-src 'self' 'unsafe-inline'"
# Unfold's Alpine.js compiles the expressions in its attributes, and both it and Swagger UI write styles inline.
_BY_PREFIX = {"/admin/": f"{_INLINE_STYLES}; script-src 'self' 'unsafe-eval'", "/api/docs/": _INLINE_STYLES}


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        looser = (rules for prefix, rules in _BY_PREFIX.items() if request.path.startswith(prefix))
        response["Content-Security-Policy"] = _COMMON + next(looser, "")
        return response

    return middleware
