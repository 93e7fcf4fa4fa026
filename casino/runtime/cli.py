"""The `casino` command: provide what a command needs, run it, and turn its failures into plain messages."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from difflib import get_close_matches
from importlib.metadata import version
from importlib.util import find_spec
from typing import NoReturn

import django
import psycopg
from django.core import management
from django.db import Error as DatabaseError
from django.db import connections

from casino.archive.errors import ArchiveUnavailable
from casino.core.database import close_pool
from casino.core.usage import UsageError
from casino.runtime import children, embedded
from casino.runtime.scheduling import calculate_in_one_thread, collect_garbage_less_often

HELP = """\
usage: casino COMMAND [--help]
       casino --version

  up [--port 8000] [--demo]    set up and run everything, until Ctrl-C
  setup                        migrate, grant rights, publish the shipped games
  web, worker, beat            run one role, for production
  staff NAME --role ROLE       create a member of staff, or reset their password
  brand apply FILE             create or update a brand; `brand show SLUG` prints one
  players import BRAND FILE    import players, exclusions and balances from a spreadsheet
  free-rounds grant BRAND FILE grant a campaign of free rounds to the players in one
  wallet reconcile BRAND FILE  hold an operator's statement against our books
  wallet check BRAND           try an operator's own wallet; `rotate-key` changes our key
  operator-key NAME            print a new key for the operator's routes
  rules check FILE             validate a rules document and print its PAR sheet
  rules strips FILE SHEET      print it with reel strips from a spreadsheet
  rules tune FILE --return N   print it with its strips tuned to that return
  rules find FILE --min-win N  find seeds that give a rare round, to replay
  rules publish FILE           publish it as its game's next version
  books import FOLDER          store a game made for Stake Engine, and print its rules
  games list                   the installed kinds of game
  games new FOLDER             write a small working game to start from
  games check KIND             find out whether a game will work once published
  audit                        replay every round and reconcile every wallet
  checkpoint                   sign a checkpoint now
  verify FILE [--public-key K] check an exported history; needs no server
  witness URL                  follow any server's checkpoints, and raise the alarm if they fork
  rebuild [--check]            rebuild round state and balances from history
  archive run, archive status  move old months to CASINO_ARCHIVE_URL now; say what has been moved
  backup [FILE], restore FILE  the embedded database and its keys; restore into a new folder
  seeds retire                 replace every seed in use, as when a seed key has leaked
  seeds reencrypt, rotate-keys change the keys that encrypt seeds and sign checkpoints
  shell, dbshell, check, ...   Django's own

DATABASE_URL and REDIS_URL name your own servers. Without them, the embedded
ones of the folder CASINO_DATA are used.
"""

# Modules cannot have hyphens in their names.
ALIASES = {"free-rounds": "free_rounds", "operator-key": "operator_key", "rotate-keys": "rotate_keys"}
OWN_COMMANDS = (
    "up",
    "setup",
    "web",
    "worker",
    "beat",
    "staff",
    "brand",
    "players",
    "free-rounds",
    "wallet",
    "operator-key",
    "rules",
    "books",
    "games",
    "audit",
    "rebuild",
    "checkpoint",
    "verify",
    "witness",
    "archive",
    "backup",
    "restore",
    "seeds",
    "rotate-keys",
)
_DJANGO_APPS = ("core", "contrib.auth", "contrib.sessions", "contrib.staticfiles", "contrib.contenttypes")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "casino.settings"
    signal.signal(signal.SIGTERM, _leave)
    signal.signal(signal.SIGHUP, _leave)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's `&` would leave Ctrl-C ignored.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal that lacks a character still gets the rest.
    children.follow_lifeline()
    collect_garbage_less_often()
    atexit.register(gc.freeze)  # so that Python does not search all its memory for garbage just before it exits
    calculate_in_one_thread()
    with explaining_failures():
        _run(sys.argv[1:])


@contextmanager
def explaining_failures() -> Iterator[None]:
    """End the process with a plain message if the block fails for a reason that the operator can mend."""
    try:
        yield
    except UsageError as error:
        _fail(str(error))
    except ArchiveUnavailable as error:
        _fail(error.cause)
    except (DatabaseError, psycopg.Error) as error:
        reason = str(error).strip().partition("\n")[0]
        _fail(f"The database could not be used: {reason}\nCheck DATABASE_URL, and that `casino setup` has run.")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(141)  # The reader has gone, as `head` does.
    except OSError as error:
        _fail(f"{error.filename or 'casino'}: {error.strerror or error}. Check CASINO_DATA and its permissions.")


def _run(arguments: list[str]) -> None:
    match arguments:
        case [] | ["help" | "-h" | "--help"]:
            print(HELP, end="")
            return
        case ["version" | "--version"]:
            print(version("evenhand"))
            return
        case ["help", name, *_]:
            arguments = [name, "--help"]
    name, *rest = arguments
    _require_known(name)
    offline = (
        "--help" in rest
        or "-h" in rest
        or name in ("verify", "witness", "games")
        or (name == "rules" and rest[:1] != ["publish"])
    )
    surroundings = embedded.surroundings()
    if not offline and name != "restore" and surroundings.restore_marker.exists():
        raise UsageError(f"A restore into {surroundings.data} has not finished. Wait for it, or run it again.")
    with nullcontext() if offline else surroundings.provided():
        django.setup()
        try:
            if not offline and surroundings.embeds_database and name not in ("up", "setup", "restore", "backup"):
                _set_up_if_new()
            management.execute_from_command_line(["casino", ALIASES.get(name, name), *rest])
        finally:
            close_pool()


def _require_known(name: str) -> None:
    if name in ("runserver", "testserver"):
        raise UsageError(f"Django's {name} cannot serve the API. Use `casino up`, or `casino web`.")
    of_django = name.isidentifier() and any(
        find_spec(f"django.{app}.management.commands.{name}") for app in _DJANGO_APPS
    )
    if name not in OWN_COMMANDS and not of_django:
        guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, OWN_COMMANDS, n=1))
        raise UsageError(f"There is no command {name!r}.{guess} `casino help` lists them.")


def _set_up_if_new() -> None:
    """Set up a new data folder, so that any command works on it. Upgrading a folder is left to `setup`."""
    with connections["owner"].temporary_connection():
        is_new = not connections["owner"].introspection.table_names()
    if is_new:
        with redirect_stdout(sys.stderr):
            management.call_command("setup")


def _leave(number: int, _frame: object) -> NoReturn:
    """Exit by raising an exception, so that the embedded servers are stopped on the way out."""
    sys.exit(128 + number)


def _fail(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)
