"""Plain SQL for the hot path: prepared statements, several to a round trip.

The hot path is what a bet, an action, a worker's batch, a waiting read or the stream runs. Its statements get planner
settings and a time limit that suit nothing else, so an import-linter contract lists who may use this module.

A round trip to PostgreSQL costs more than any of a bet's statements does. libpq's pipeline sends statements together,
yet each still runs in turn with a snapshot of its own, so a read sent behind a lock sees what the lock's last
holder wrote. psycopg's own pipeline flushes after every statement, so this module uses psycopg's lower layer.

Behind a pooler nothing is prepared, since the next transaction may run on another of the server's connections.
"""

import select
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec
import psycopg
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils.functional import cached_property
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.pq.abc import PGconn, PGresult

from casino.core import clock
from casino.core.database import STATEMENT_SECONDS

# This is longer than STATEMENT_SECONDS, so that a slow statement can be told from a server that has stopped.
SILENCE_SECONDS = 10

# Planning costs more than running these statements, so each keeps one plan. One made while a table was nearly empty
# would go on reading the whole table as it grows, hence the preference for indexes. They last for one transaction.
PLANNER_SETTINGS = """
    SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
        set_config('jit', 'off', true)
"""

# The transaction's own time limit is put aside while these statements run, and put back after them.
_PREPARE_TO_RUN = f"""
    {PLANNER_SETTINGS}, set_config('casino.outer_time_limit', current_setting('statement_timeout'), true),
        set_config('statement_timeout', $1, true), date_part('epoch', clock_timestamp())
"""
_END_TIME_LIMIT = "SELECT set_config('statement_timeout', current_setting('casino.outer_time_limit'), true)"
_OWN_PID = b"SELECT pg_backend_pid()"

T = TypeVar("T")
Rows = list[tuple[Any, ...]]


class Statement(Generic[T]):
    """SQL with $1, $2… for its parameters, and a function `then` that turns its rows into its result.

    Making a statement runs nothing. Pass it to `send`, and then read `result`.
    """

    def __init__(self, sql: str, *parameters: object, then: Callable[[Rows], T]) -> None:
        self.sql, self.parameters, self._then = sql, parameters, then
        self.rows: Rows | None = None

    def run(self) -> T:
        """Send this statement in a round trip of its own, and return its result."""
        send(self)
        return self.result

    @cached_property
    def result(self) -> T:
        if self.rows is None:
            raise RuntimeError("This statement has not been sent.")
        return self._then(self.rows)


def nothing(rows: Rows) -> None:
    """Ignore the rows. This is the `then` of a statement that only writes."""


def first_value(rows: Rows) -> Any:
    """Return the first column of the first row, or None if there is no row. This is the `then` of a look-up."""
    return rows[0][0] if rows else None


def run(sql: str, *parameters: object) -> Rows:
    return Statement(sql, *parameters, then=list).run()


def recordset(rows: Sequence[object]) -> str:
    """Encode rows as one parameter for `json_populate_recordset`, so that one prepared statement writes any number."""
    return msgspec.json.encode(rows).decode()


def text_array(texts: Iterable[str]) -> str:
    escaped = [text.replace("\\", "\\\\").replace('"', '\\"') for text in texts]
    return '{"' + '","'.join(escaped) + '"}' if escaped else "{}"


def send(*statements: Statement[Any]) -> None:
    """Run statements in order, in one round trip. Outside an `atomic` block they are one transaction.

    The round trip also sets this process's clock, unless its `pipelined_transaction` has already done so.
    """
    session = _session()
    if session.has_settings:
        session.send(statements)
    elif connections[DEFAULT_DB_ALIAS].in_atomic_block:  # The time limit is not meant for the rest of the transaction.
        _send_with_settings(session, (*statements, Statement(_END_TIME_LIMIT, then=nothing)))
    else:
        _send_with_settings(session, statements)


@contextmanager
def pipelined_transaction(*first: Statement[Any]) -> Iterator[None]:
    """Open an `atomic` block, and send BEGIN and the first statements in one round trip.

    The planner settings and the time limit are sent only once, and hold for every statement in the transaction.
    """
    with transaction.atomic():
        _send_with_settings(session := _session(), first)
        session.has_settings = True
        try:
            yield
        finally:
            session.has_settings = False


def send_and_commit(*statements: Statement[Any]) -> bool:
    """Send the last statements of a `pipelined_transaction` together with its COMMIT, and return True.

    Inside a savepoint, send only the statements and return False, because the outermost block has more to do.
    """
    if len(connections[DEFAULT_DB_ALIAS].atomic_blocks) != 1:
        send(*statements)
        return False
    send(*statements, Statement("COMMIT", then=nothing))
    _session().has_settings = False
    return True


def _send_with_settings(session: "_Session", statements: Sequence[Statement[Any]]) -> None:
    """Send statements behind the planner settings and the time limit, and set this process's clock by the answer."""
    database_time = Statement(_PREPARE_TO_RUN, f"{STATEMENT_SECONDS}s", then=lambda rows: float(rows[0][-1]))
    statements, asked_at = (database_time, *statements), clock.steady_seconds()
    is_idle = session.connection.pgconn.transaction_status == TransactionStatus.IDLE
    if is_idle and connections[DEFAULT_DB_ALIAS].in_atomic_block:
        statements = (Statement("BEGIN", then=nothing), *statements)
    session.send(statements)
    clock.follow(database_time.result, asked_at=asked_at, answered_at=clock.steady_seconds())


class _Session:
    """What one connection has prepared, and how it reads and writes values."""

    adapters = psycopg.adapters  # psycopg's adapters are compiled, and Django's replacements for them are not

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self.has_settings = False  # whether a `pipelined_transaction` has already sent the settings
        self._adapter = Transformer(self)
        self._names: dict[str, bytes] = {}
        # A pooler makes up the process id that it announces.
        [own_pid] = _exchange(pgconn := connection.pgconn, [partial(pgconn.send_query_params, _OWN_PID, None)])
        self._prepares = int(own_pid.get_value(0, 0) or 0) == pgconn.backend_pid

    def send(self, statements: Sequence[Statement[Any]]) -> None:
        with connections[DEFAULT_DB_ALIAS].wrap_database_errors:
            results, adapter = _exchange(self.connection.pgconn, list(map(self._call, statements))), self._adapter
            for statement, result in zip(statements, results, strict=True):
                adapter.set_pgresult(result)
                statement.rows = adapter.load_rows(0, result.ntuples, tuple) if result.ntuples else []

    def _call(self, statement: Statement[Any]) -> Callable[[], None]:
        pgconn, sql = self.connection.pgconn, statement.sql
        parameters = self._adapter.dump_sequence(statement.parameters, [PyFormat.TEXT] * len(statement.parameters))
        if not self._prepares:
            return partial(pgconn.send_query_params, sql.encode(), parameters)
        if sql not in self._names:
            _exchange(pgconn, [partial(pgconn.send_prepare, name := b"casino_%d" % len(self._names), sql.encode())])
            self._names[sql] = name
        return partial(pgconn.send_query_prepared, self._names[sql], parameters)


_sessions: dict[psycopg.Connection[Any], _Session] = {}


def _session() -> _Session:
    """Return the session of this thread's connection, taking a connection from the pool if the thread has none."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    database.validate_no_broken_transaction()
    if (connection := database.connection) not in _sessions:
        for closed in [each for each in list(_sessions) if each.closed]:
            _sessions.pop(closed, None)
        with database.wrap_database_errors:
            _sessions[connection] = _Session(connection)
    return _sessions[connection]


def _exchange(pgconn: PGconn, calls: Sequence[Callable[[], None]]) -> list[PGresult]:
    try:
        results = _pipelined(pgconn, calls)
    except BaseException:
        pgconn.finish()  # The connection was left in the middle of a pipeline, so it cannot be used again.
        raise
    return [_checked(pgconn, result) for result in results]


def _pipelined(pgconn: PGconn, calls: Sequence[Callable[[], None]]) -> list[PGresult]:
    pgconn.enter_pipeline_mode()
    for call in calls:
        call()
    pgconn.pipeline_sync()
    while pgconn.flush():
        _await_socket(pgconn, select.POLLIN | select.POLLOUT)
    # Each statement's result is followed by a None, and the last of those by the pipeline's end.
    *replies, end = (_next_result(pgconn) for _ in range(2 * len(calls) + 1))
    if end is None or end.status != ExecStatus.PIPELINE_SYNC:
        raise psycopg.OperationalError("The connection to PostgreSQL was lost.")
    pgconn.exit_pipeline_mode()
    return [reply for reply in replies if reply is not None]


def _next_result(pgconn: PGconn) -> PGresult | None:
    # `get_result` would wait too, but holding the GIL, and so stop the very thread that it waits for.
    while pgconn.is_busy():
        _await_socket(pgconn, select.POLLIN)
    return pgconn.get_result()


def _await_socket(pgconn: PGconn, events: int) -> None:
    poller = select.poll()
    poller.register(pgconn.socket, events)
    if not poller.poll(1000 * SILENCE_SECONDS):
        raise psycopg.OperationalError("PostgreSQL has stopped answering.")
    pgconn.consume_input()


def _checked(pgconn: PGconn, result: PGresult) -> PGresult:
    if result.status in (ExecStatus.COMMAND_OK, ExecStatus.TUPLES_OK):
        return result
    if pgconn.status == psycopg.pq.ConnStatus.BAD:
        raise psycopg.OperationalError("The connection to PostgreSQL was lost.")
    raise psycopg.errors.error_from_result(result)
