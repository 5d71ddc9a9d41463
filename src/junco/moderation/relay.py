"""Pass small values between replicas by PostgreSQL's notifications. Nothing is stored, and delivery is not certain."""

import threading
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import msgspec
import sqlalchemy as sa

from junco.moderation.database import Database

_NOTIFY = sa.text("SELECT pg_notify(:channel, each) FROM unnest(CAST(:payloads AS text[])) AS each")


class Relay:
    def __init__(self, database: Database, channel: str, kind: Any) -> None:
        """A value of that `kind` may take 5,900 bytes as MessagePack."""
        self._engine, self._channel, self._decoder = database.engine, channel, msgspec.msgpack.Decoder(kind)
        self._connection: sa.Connection | None = None
        self._heard: list[str] = []
        self._in_use = threading.RLock()

    def exchange(self, values: Iterable[Any]) -> list[Any]:
        """Send these, and return what the others have sent since the last call. In an outage both are lost."""
        payloads = [b64encode(msgspec.msgpack.encode(value)).decode() for value in values]
        with self._in_use:
            try:
                self._connection = self._connection or self._listen()
                self._connection.execute(_NOTIFY, {"channel": self._channel, "payloads": payloads})
            except sa.exc.SQLAlchemyError:
                self.close()
            heard, self._heard = self._heard, []
        return [self._decoder.decode(b64decode(payload)) for payload in heard]

    def close(self) -> None:
        with self._in_use:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _listen(self) -> sa.Connection:
        connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        driver: Any = connection.connection.driver_connection
        connection.detach()  # a listener must not go back to the pool
        own = driver.info.backend_pid
        driver.add_notify_handler(lambda notice: None if notice.pid == own else self._heard.append(notice.payload))
        connection.exec_driver_sql(f"LISTEN {self._channel}")
        return connection
