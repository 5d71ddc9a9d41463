"""SQLite or PostgreSQL. Writes take turns on both, so no two replicas can change one row at once."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from junco.errors import JuncoError
from junco.moderation.errors import Unavailable

_WRITE_LOCK = int.from_bytes(b"junco")
_PATIENCE = 10  # seconds
_ROWS_AT_ONCE = 500
# A replica that freezes in the middle of a write must not keep the lock.
_POSTGRESQL_LIMITS = f"-c lock_timeout={_PATIENCE}s -c idle_in_transaction_session_timeout={3 * _PATIENCE}s"
_NOTICE_A_DEAD_HOST = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 3"  # in a minute, not in two hours


class Database:
    def __init__(self, url: str) -> None:
        """`url` is postgresql://..., sqlite:///PATH or a path."""
        try:
            address = sa.make_url(url if "://" in url else f"sqlite:///{url}")
        except (sa.exc.ArgumentError, ValueError) as error:
            raise JuncoError("cannot read the database URL") from error
        self.is_local = address.get_backend_name() == "sqlite"
        self._turn = threading.Lock()  # cheaper to wait for than the database's own lock
        self._claims = ExitStack()
        if self.is_local:
            if address.database in (None, "", ":memory:"):
                raise JuncoError("name a file for the database, as in sqlite:///junco.db")
            self._file = Path(address.database or "").resolve()
            try:
                self._file.touch(0o600)
            except OSError as error:
                raise JuncoError(f"cannot write {self._file}: {error.strerror}; name another with --db") from error
            # Few cached statements, as each size of batch makes its own, and a large one.
            arguments: dict[str, Any] = {"isolation_level": None, "timeout": _PATIENCE, "cached_statements": 32}
        elif address.get_backend_name() in ("postgresql", "postgres"):
            address = address.set(drivername="postgresql+psycopg")
            arguments = {"connect_timeout": 3, "tcp_user_timeout": 1000 * _PATIENCE, "options": _POSTGRESQL_LIMITS}
        else:
            raise JuncoError("the database URL must start with sqlite:/// or postgresql://")
        self.engine = sa.create_engine(
            address,
            connect_args=arguments,
            hide_parameters=True,
            pool_pre_ping=not self.is_local,
            pool_timeout=_PATIENCE,
        )
        if self.is_local:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                yield connection
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise
        except sa.exc.DataError as error:
            raise JuncoError("a value cannot be stored: it is out of range or holds a NUL") from error
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise Unavailable(f"the database is unavailable: {cause}") from error

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        if not self._turn.acquire(timeout=_PATIENCE):
            raise Unavailable("the database is unavailable: it is too slow")
        try:
            with self.read() as connection:
                lock = "BEGIN IMMEDIATE" if self.is_local else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
                connection.exec_driver_sql(lock)
                yield connection
        finally:
            self._turn.release()

    def claim(self, job: str) -> bool:
        """Whether no other process has this job. If so it is this one's, until it closes the database or dies."""
        if self.is_local:
            lock = filelock.FileLock(f"{self._file}-{job}.lock", timeout=0, mode=0o600, thread_local=False)
            try:
                self._claims.enter_context(lock)
            except filelock.Timeout:
                return False
            return True
        connection = self._claims.enter_context(self.engine.connect().execution_options(isolation_level="AUTOCOMMIT"))
        connection.detach()  # the lock lasts as long as the connection
        connection.exec_driver_sql(_NOTICE_A_DEAD_HOST)
        return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(sa.func.hashtext(f"junco {job}")))))

    def close(self) -> None:
        with suppress(sa.exc.DBAPIError):  # a claim's connection may have broken long ago
            self._claims.close()
        self.engine.dispose()

    def migrate(self) -> None:
        from alembic import command, config, util

        with self.write() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "junco.moderation:migrations")
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise JuncoError(f"the database is from a newer junco, or another program: {error}") from error

    def drop_old_pages(self) -> None:
        """SQLite's log holds erased text until it is emptied."""
        if self.is_local:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _prepare_sqlite(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def take_ids(connection: sa.Connection, counter: str, count: int = 1) -> range:
    mark = _placeholder(connection)
    statement = (
        f"INSERT INTO counters VALUES ({mark}, {mark}) ON CONFLICT (name) "
        "DO UPDATE SET value = counters.value + excluded.value RETURNING value"
    )
    last: int = connection.exec_driver_sql(statement, (counter, count)).scalar_one()
    return range(last - count + 1, last + 1)


def insert_rows(
    connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[Sequence[Any]], ending: str = ""
) -> None:
    """Many rows a statement. With one a statement, the thread would queue for the GIL again after every row."""
    one = f"({','.join([_placeholder(connection)] * len(columns))})"
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        statement = f"INSERT INTO {table.name} ({','.join(columns)}) VALUES {','.join([one] * len(part))} {ending}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(part)))


def _placeholder(connection: sa.Connection) -> str:
    return "?" if connection.dialect.name == "sqlite" else "%s"
