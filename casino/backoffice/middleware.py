"""Plain pages, in place of a server error, for what staff can run into."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from casino.core.failures import refusal_for
from casino.core.refusal_pages import refusal_page
from casino.core.refusals import Invalid


class PlainFailures(MiddlewareMixin):
    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/admin/") and (
            "\0" in request.path or "%00" in request.META.get("QUERY_STRING", "")
        ):
            return refusal_page(Invalid({"address": ["It holds a NUL character."]}))
        return self.get_response(request)  # type: ignore[return-value]

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return page_for_error(error)


def page_for_error(error: Exception) -> HttpResponse | None:
    """Return the page that explains a refusal or a passing failure, or None if the error is a fault in the code."""
    refusal = refusal_for(error)
    return refusal_page(refusal) if refusal else None
