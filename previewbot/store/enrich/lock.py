"""One run at a time for each table and shard. The locks die with the process, however it ends."""

import errno
import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from previewbot.errors import RunError
from previewbot.store.database import Database
from previewbot.store.freshness import number_for

TryLock = Callable[[int, bool], bool]  # The lock's number, and whether it is shared.


@contextmanager
def take_turn(database: Database, table: str, shard: tuple[int, int] | None) -> Iterator[bool]:
    """Gives False if another run has this work. Shards share the table; a run with no shard has it alone."""
    with _file_locks(database.path) if database.path else _advisory_locks(database) as try_lock:
        yield try_lock(number_for(table), bool(shard)) and (
            not shard or try_lock(number_for(f"{table} {shard}"), False)
        )


@contextmanager
def _file_locks(database: Path) -> Iterator[TryLock]:
    """Each lock is one byte of an empty file. Deleting that file would let two runs lock two different ones."""
    path = database.with_name(f"{database.name}.previewbot-lock")
    try:
        file = path.open("a+b")
    except OSError as error:
        raise RunError(f"Cannot open {path}: {error.strerror}.") from None

    def try_lock(number: int, shared: bool) -> bool:
        try:
            fcntl.lockf(file, fcntl.LOCK_NB | (fcntl.LOCK_SH if shared else fcntl.LOCK_EX), 1, number)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                return False
            raise RunError(f"Cannot lock {path}: {error.strerror}.") from None
        return True

    with file:
        yield try_lock


@contextmanager
def _advisory_locks(database: Database) -> Iterator[TryLock]:
    with database.explained():
        connection = database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")

    def try_lock(number: int, shared: bool) -> bool:
        take = sa.func.pg_try_advisory_lock_shared if shared else sa.func.pg_try_advisory_lock
        with database.explained():
            # Tenants with a schema each have tables of the same name.
            key = sa.func.hashtextextended(sa.func.coalesce(sa.func.current_schema(), ""), number)
            return bool(connection.scalar(sa.select(take(key))))

    try:
        yield try_lock
    finally:
        connection.invalidate()  # Ends the session, and so the locks, even if the server is gone.
        connection.close()
