"""Passwords hashed by the real hasher, but with ten iterations in place of a million, which take 0.4 s each time.

Run as a program, this is the `casino` command with those passwords. A system that a test starts with `casino up` keeps
the real number.
"""

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from casino.runtime.cli import main

REAL_ITERATIONS = PBKDF2PasswordHasher.iterations

# At import, so that it also reaches the processes that a web server spawns, which import its main module again.
PBKDF2PasswordHasher.iterations = 10

if __name__ == "__main__":
    main()
