"""The guard against double submission: every admin form acts once, and a repeat gets the first answer.

Ignoring a repeat would not be enough. After a double click or a lost answer, the browser never sees the first answer,
which may hold a new session's cookie or a secret that is shown once. So the guard is middleware that stands outside
the session and CSRF middleware, and keeps the whole answer with its cookies.

1. The first request inserts a `Submission`. A repeat that finds the row waits for the answer.
2. A view that acts on the form calls `record_acceptance`, in the transaction of its change if it has one.
3. The answer is stored, encrypted with a key that can be derived only from the form as it was sent.
4. When the answer expires, an accepted submission is remembered without it, and any other is forgotten.
"""

import hashlib
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import msgspec
from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import Error as DatabaseError
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac

from casino.backoffice.links import referring_page
from casino.backoffice.middleware import page_for_error
from casino.backoffice.models import Submission
from casino.core.database import release_connection

ALREADY_SENT = "This form had already been sent, so it was not acted on again."

TURN = timedelta(seconds=30)
"""How long a repeat waits for the first request, before it takes that request for dead."""
ACCEPTED_ANSWER_KEPT = timedelta(minutes=5)
REFUSED_ANSWER_KEPT = timedelta(seconds=2)
"""Long enough for a double click. A later repeat is judged again, since the cause of the refusal may have gone."""
POLL_SECONDS = 0.05

_CSRF_FIELD = "csrfmiddlewaretoken"
_SENT_FORM = "casino.sent_form"  # in `request.META`, for the request whose turn it is


class Answer(msgspec.Struct, frozen=True):
    """A response as it left the server, and the cookies of the browser that may be given it again."""

    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes
    credentials_before: list[str]
    credentials_after: list[str]

    def is_for(self, request: HttpRequest) -> bool:
        """Return whether this request comes from the same browser and session, whether or not it got the answer.

        A repeat skips the CSRF check, so this is what stops another site from planting its own sign-in.
        """
        return _credentials(request.COOKIES) in (self.credentials_before, self.credentials_after)

    def as_response(self) -> HttpResponse:
        location = self.headers.get("Location")
        build = partial(HttpResponseRedirect, location) if location else HttpResponse
        response: HttpResponse = build(content=self.content, status=self.status, headers=self.headers)
        for cookie in self.cookies:
            response.cookies.load(cookie)
        return response


@dataclass(frozen=True, slots=True)
class SentForm:
    """The two values that are derived from a form as it was sent. Neither reveals a password in the form."""

    id: str
    cipher: Fernet


class SubmissionGuard:
    """Middleware that lets one of several identical POSTs to the admin through, and answers the others itself."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self._get_response(request)
        if form := request.META.get(_SENT_FORM):
            with suppress(DatabaseError):  # The answer still goes out, and a repeat waits until the turn expires.
                _end_turn(form, request, response)
        return response

    def process_view(self, request: HttpRequest, *_view: object) -> HttpResponse | None:
        is_for_admin = request.resolver_match is not None and request.resolver_match.app_name == "admin"
        if not (is_for_admin and request.method == "POST" and (form := _identify(request))):
            return None
        try:
            return _take_turn_or_answer(form, request)
        except DatabaseError as error:
            if page := page_for_error(error):
                return page
            raise


def record_acceptance(request: HttpRequest) -> bool:
    """Record that this request's form is being acted on. Return False if another request has acted on it already.

    Call it in the transaction of the change. The form then acts exactly once, even if a process dies or a request
    outlasts its turn.
    """
    if not (form := request.META.get(_SENT_FORM)):
        return True
    _find_or_insert(form)
    return bool(Submission.objects.filter(id=form.id, is_accepted=False).update(is_accepted=True))


def _identify(request: HttpRequest) -> SentForm | None:
    """Derive the form's identity, or return None if it has no token, in which case the CSRF check refuses it.

    Django masks the CSRF token anew for every page, so the token tells one showing of a form from the next. A form
    whose text is restored on a later page has a `key` for that purpose, which is restored with the text.
    """
    if not (key := request.POST.get("key") or request.POST.get(_CSRF_FIELD)):
        return None
    values = {name: sent for name, sent in request.POST.lists() if name != _CSRF_FIELD}
    files = {name: [_hash_file(file) for file in sent] for name, sent in request.FILES.lists()}
    encoded = msgspec.json.encode([request.path, key, values, files], order="sorted")
    derived = salted_hmac(__name__, encoded, algorithm="sha512").digest()
    return SentForm(id=derived[:32].hex(), cipher=Fernet(urlsafe_b64encode(derived[32:])))


def _hash_file(file: "UploadedFile[bytes]") -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


def _take_turn_or_answer(form: SentForm, request: HttpRequest) -> HttpResponse | None:
    """Return the answer to a repeat, waiting for it if need be. Return None if the view is to have this request."""
    while True:
        _forget_expired()
        submission, is_new = _find_or_insert(form)
        if is_new:
            request.META[_SENT_FORM] = form
            return None
        if submission.encrypted_answer is None and submission.expires_at:
            release_connection()
            time.sleep(POLL_SECONDS)
            continue
        if submission.encrypted_answer is not None:
            answer = msgspec.msgpack.decode(form.cipher.decrypt(bytes(submission.encrypted_answer)), type=Answer)
            if answer.is_for(request):
                return _repeat(answer, request, was_accepted=submission.is_accepted)
        if submission.is_accepted:
            messages.info(request, ALREADY_SENT)
            return redirect(referring_page(request) or "admin:index")
        Submission.objects.filter(id=form.id, is_accepted=False, expires_at=submission.expires_at).delete()


def _repeat(answer: Answer, request: HttpRequest, *, was_accepted: bool) -> HttpResponse:
    """Give the first answer again. If it reports a change, add that the change was not made a second time."""
    response = answer.as_response()
    if was_accepted and (first_messages := response.cookies.get(CookieStorage.cookie_name)) and first_messages.value:
        request.COOKIES[CookieStorage.cookie_name] = first_messages.value  # The new message is added to these.
        messages.info(request, ALREADY_SENT)
    return response


def _find_or_insert(form: SentForm) -> tuple[Submission, bool]:
    return Submission.objects.get_or_create(id=form.id, defaults={"expires_at": Now() + TURN})


def _forget_expired() -> None:
    expired = Submission.objects.filter(expires_at__lt=Now())
    expired.filter(is_accepted=False).delete()
    expired.filter(is_accepted=True).update(encrypted_answer=None, expires_at=None)


def _end_turn(form: SentForm, request: HttpRequest, response: HttpResponseBase) -> None:
    """Store the answer for repeats, unless it is a failure that trying again may cure."""
    row = Submission.objects.filter(id=form.id)
    if not isinstance(response, HttpResponse) or response.status_code >= 500 or "Retry-After" in response:
        row.update(expires_at=Now())
        return
    new_cookies = {name: cookie.value for name, cookie in response.cookies.items()}
    answer = Answer(
        status=response.status_code,
        headers=dict(response.items()),
        cookies=[cookie.OutputString() for cookie in response.cookies.values()],
        content=response.content,
        credentials_before=_credentials(request.COOKIES),
        credentials_after=_credentials(request.COOKIES | new_cookies),
    )
    kept_for = ACCEPTED_ANSWER_KEPT if row.filter(is_accepted=True).exists() else REFUSED_ANSWER_KEPT
    row.update(encrypted_answer=form.cipher.encrypt(msgspec.msgpack.encode(answer)), expires_at=Now() + kept_for)


def _credentials(cookies: Mapping[str, str]) -> list[str]:
    return [cookies.get(name, "") for name in (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)]
