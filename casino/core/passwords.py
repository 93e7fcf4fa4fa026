"""Hashing passwords, of players and of staff."""

import unicodedata
from collections.abc import Iterator

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.utils.crypto import constant_time_compare


class Hasher(PBKDF2PasswordHasher):
    """Django's, but an accent is the same whether a keyboard sends it composed or apart (RFC 8265).

    A hash is made of the composed form. One that was stored without normalising may be of any.
    """

    def encode(self, password: str, salt: str, iterations: int | None = None) -> str:
        """It works out every form, so that an unknown name takes as long as a wrong password."""
        composed, *_ = self._of_each_form(password, salt, iterations)
        return composed

    def verify(self, password: str, encoded: str) -> bool:
        stored = self.decode(encoded)
        candidates = self._of_each_form(password, str(stored["salt"]), int(stored["iterations"]))
        return any(constant_time_compare(encoded, each) for each in candidates)

    def _of_each_form(self, password: str, salt: str, iterations: int | None) -> Iterator[str]:
        forms = unicodedata.normalize("NFC", password), unicodedata.normalize("NFD", password), password
        for form in dict.fromkeys(forms):
            yield super().encode(form, salt, iterations)
