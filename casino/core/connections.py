"""The pool's connections. In a web process, none waits for PostgreSQL without end."""

from typing import Any, ClassVar

import psycopg

REQUEST_SECONDS = 30


class StatementUnanswered(psycopg.OperationalError):
    """A statement had no answer in time. It may have been slow, or the server may have stopped."""


class Connection(psycopg.Connection[Any]):
    """A server's own timeouts are of no use once it is paused, or waits for a standby that has gone."""

    longest_wait: ClassVar[float | None] = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        if timeout is not None or self.longest_wait is None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self.longest_wait)
        except psycopg.OperationalError as error:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:  # so it was the timeout
                self.pgconn.finish()
                raise StatementUnanswered(f"PostgreSQL gave no answer in {self.longest_wait} seconds.") from error
            raise


def bound_waits() -> None:
    Connection.longest_wait = REQUEST_SECONDS
