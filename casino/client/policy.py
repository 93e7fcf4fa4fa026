"""The content security policy: no page runs an inline script, or loads anything from another host."""

from collections.abc import Callable, Sequence

from django.http import HttpRequest, HttpResponse

_COMMON = "default-src 'self'; img-src 'self' data:; object-src 'none'; "
_COMMON += "base-uri 'none'; form-action 'self'"
_INLINE_STYLES = "; style-src 'self' 'unsafe-inline'"
# Unfold's Alpine.js compiles the expressions in its attributes, and both it and Swagger UI write styles inline.
_BY_PREFIX = {"/admin/": f"{_INLINE_STYLES}; script-src 'self' 'unsafe-eval'", "/api/docs/": _INLINE_STYLES}


def policy(framed_by: Sequence[str] = ()) -> str:
    ancestors = " ".join(framed_by) or "'none'"
    return f"{_COMMON}; frame-ancestors {ancestors}"


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        looser = (rules for prefix, rules in _BY_PREFIX.items() if request.path.startswith(prefix))
        response.headers.setdefault("Content-Security-Policy", policy() + next(looser, ""))
        return response

    return middleware
