"""The connection to SQLite or PostgreSQL, and failures as one sentence with no password in it."""

import fcntl
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from previewbot.errors import RunError, UsageError
from previewbot.text import one_line, redact

_TIMEOUT = 20  # Seconds to wait for another program's lock or a silent server.
_UPGRADE_LOCK = 0x70726576_69657762  # Any number of ours.
_NOT_A_PATH = re.compile(r"^[\w+]{2,}:/|^(postgres|sqlite)[\w+]*:|password\s*=|:.*@", re.I)
_DRIVERS = {"sqlite": "sqlite+pysqlite", "postgresql": "postgresql+psycopg", "postgres": "postgresql+psycopg"}
_CONNECT_ARGUMENTS: dict[str, dict[str, Any]] = {
    "sqlite": {"timeout": _TIMEOUT},
    "postgresql": {
        "application_name": "previewbot",
        "client_encoding": "utf8",
        "connect_timeout": _TIMEOUT,
        "keepalives_idle": 60,
        "tcp_user_timeout": _TIMEOUT * 1000,
        "prepare_threshold": None,  # Our tables grow too fast for a plan to be kept.
    },
}
# Behind a pooler the session is shared with the user's application, so nothing may outlast its transaction.
_POSTGRESQL_SETTINGS = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL timezone = 'UTC';  -- Times are compared as text.
    SET LOCAL datestyle = 'ISO';
    SET LOCAL jit = off;
    SET LOCAL lock_timeout = '{_TIMEOUT}s';
"""


class Database:
    def __init__(self, target: str, *, must_exist: bool = False, read_only: bool = False) -> None:
        url = _url_of(target)
        self.kind = url.get_backend_name()
        self.read_only = read_only
        self._password = url.password
        self.path = _file_of(url, must_exist) if self.kind == "sqlite" else None
        self.name = one_line(url.database or url.host or self.kind)
        try:
            self.engine = sa.create_engine(
                url.set(database=str(self.path)) if self.path else url,
                connect_args={
                    key: value for key, value in _CONNECT_ARGUMENTS[self.kind].items() if key not in url.query
                },
                pool_pre_ping=True,
                json_serializer=lambda value: orjson.dumps(value).decode(),
                json_deserializer=orjson.loads,
            )
        except ImportError:
            raise UsageError("PostgreSQL needs its driver: install previewbot[postgres].") from None
        except (sa.exc.ArgumentError, ValueError):
            raise UsageError("The options in the database URL are not valid.") from None
        if self.kind == "sqlite":
            sa.event.listen(self.engine, "connect", self._set_up_sqlite)
            self._wait_for_upgrade()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.explain_errors(), self.bare_transaction() as connection:
            yield connection

    @contextmanager
    def bare_transaction(self) -> Iterator[sa.Connection]:
        """As `transaction`, for a caller that tells the driver's errors apart."""
        with self.engine.begin() as connection:
            if self.kind == "postgresql":
                access = "SET TRANSACTION READ ONLY" if self.read_only else ""
                connection.exec_driver_sql(_POSTGRESQL_SETTINGS + access)
            yield connection

    @contextmanager
    def upgrade_transaction(self) -> Iterator[sa.Connection]:
        """A transaction for changing our tables. Other runs wait for it, however long it takes."""
        if self.kind == "sqlite":
            with self._announce_upgrade(), self.transaction() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        else:
            with self.transaction() as connection:
                connection.exec_driver_sql("SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_TIMEOUT}s'")
                yield connection

    @contextmanager
    def explain_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise UsageError(f"{self.name} is not a SQLite database.") from None
            raise RunError(f"The database {self.name} failed: {self.reason(error)}.") from None

    def reason(self, error: sa.exc.DBAPIError) -> str:
        """The driver's first line. The rest quotes the statement and its values."""
        text = str(error.orig).partition("\n")[0]
        if self._password:
            text = re.sub(rf"(?<!\w){re.escape(self._password)}(?!\w)", "***", text)
        return redact(one_line(text)).rstrip(".")

    def upsert(self, table: sa.Table) -> sa.Insert:
        insert = sqlite.insert(table) if self.kind == "sqlite" else postgresql.insert(table)
        changes = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)

    def exact_text(self, value: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
        """A user's value as text that is compared byte for byte, whatever its column's type and collation."""
        return sa.cast(value, sa.Text).collate("BINARY" if self.kind == "sqlite" else "default")

    def close(self) -> None:
        self.engine.dispose()

    def _set_up_sqlite(self, connection: sqlite3.Connection, _: object) -> None:
        """Nothing here outlasts the connection. The file's journal mode is its owner's choice."""
        # SQLite holds whatever bytes it was given, and one bad cell must not stop a run.
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA cache_size = -32000")
        if self.read_only:
            connection.execute("PRAGMA query_only = on")

    @contextmanager
    def _announce_upgrade(self) -> Iterator[None]:
        """A long write shuts out SQLite's readers too. This lock tells other runs that it is worth waiting for."""
        try:
            with self._upgrade_file.open("ab") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                try:
                    yield
                finally:
                    self._upgrade_file.unlink(missing_ok=True)
        except OSError as error:
            raise RunError(f"Cannot lock {self._upgrade_file}: {error.strerror}.") from None

    def _wait_for_upgrade(self) -> None:
        with suppress(OSError), self._upgrade_file.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)

    @property
    def _upgrade_file(self) -> Path:
        return Path(f"{self.path}.previewbot-upgrade")


def _url_of(target: str) -> sa.URL:
    if not _NOT_A_PATH.search(target):
        return sa.URL.create(_DRIVERS["sqlite"], database=target)
    # The text is never quoted: a URL that cannot be parsed cannot be redacted either.
    wrong = UsageError(
        "The database must be a SQLite path or a URL such as postgresql://host/name, "
        "with any @ in its password written %40."
    )
    try:
        url = sa.make_url(target)
    except (sa.exc.ArgumentError, ValueError):
        raise wrong from None
    kind = url.get_backend_name()
    if kind not in _DRIVERS:
        raise UsageError(f"Only SQLite and PostgreSQL databases are supported, not {kind}.")
    if kind != "sqlite" and "@" in f"{url.host}{url.database}":
        raise wrong
    return url.set(drivername=_DRIVERS[kind])  # An application's URL may name its own driver, such as asyncpg.


def _file_of(url: sa.URL, must_exist: bool) -> Path:
    if url.host or url.database in (None, "", ":memory:"):
        raise UsageError("A SQLite database must be a file: give its path, or sqlite:///path.")
    path = Path(str(url.database)).expanduser().resolve()
    try:
        if (must_exist or path.exists()) and not path.is_file():
            raise UsageError(f"There is no database file at {path}.")
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot open the database {path}: {error.strerror}.") from None
    return path
