"""Hashing passwords, of players and of staff."""

import unicodedata
from collections.abc import Iterator

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.utils.crypto import constant_time_compare


class Hasher(PBKDF2PasswordHasher):
    """Django's hasher, with passwords prepared as in RFC 8265, so that it does not matter which keyboard typed them.

    A new hash is made of the password with plain spaces and composed accents. Earlier releases stored hashes of
    passwords that were not fully prepared, so verifying also tries the other forms of what was typed.
    """

    def encode(self, password: str, salt: str, iterations: int | None = None) -> str:
        """Hash the prepared password. Every form is hashed, so an unknown name takes as long as a wrong password."""
        prepared, *_ = self._hash_each_form(password, salt, iterations)
        return prepared

    def verify(self, password: str, encoded: str) -> bool:
        stored = self.decode(encoded)
        candidates = self._hash_each_form(password, str(stored["salt"]), int(stored["iterations"]))
        return any(constant_time_compare(encoded, each) for each in candidates)

    def _hash_each_form(self, password: str, salt: str, iterations: int | None) -> Iterator[str]:
        """Yield the hash of each distinct form of the password, beginning with the prepared form."""
        with_plain_spaces = "".join(" " if unicodedata.category(each) == "Zs" else each for each in password)
        forms = []
        for text in (with_plain_spaces, password):
            forms += [unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text), text]
        for form in dict.fromkeys(forms):
            yield super().encode(form, salt, iterations)
