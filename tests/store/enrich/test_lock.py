"""PostgreSQL behind PgBouncer in transaction mode, where the user's application shares our sessions."""

import os
import threading
from contextlib import ExitStack, closing

import psycopg
import pytest

from previewbot.errors import RunError
from previewbot.store.database import Database
from previewbot.store.enrich import lock
from previewbot.store.enrich.lock import run_lock
from tests.postgres import find_pgbouncer
from tests.web import Reply

LOCKS = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
OURS = "SELECT backend_xmin, backend_xid FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE locktype = 'advisory'"
pytestmark = pytest.mark.slow


@pytest.fixture
def pool(postgres_server, postgres_db):
    """Starts a pooler with these settings, and points the database's `target` at it."""
    if not find_pgbouncer():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed.")
    with ExitStack() as stack:

        def pool(**settings):
            postgres_db.target = stack.enter_context(postgres_server.pooled(postgres_db.target, **settings))
            return postgres_db

        yield pool


def sessions(db, count):
    """The settings of each of the pool's sessions."""
    with ExitStack() as stack:
        connections = [stack.enter_context(psycopg.connect(db.target, application_name="app")) for _ in range(count)]
        return [each.execute("SELECT name, setting FROM pg_settings").fetchall() for each in connections]


def test_runs_leave_nothing_on_a_session_and_a_kill_frees_the_lock(enrich, web, pool, until):
    db = pool(default_pool_size=2)
    db.links([web.add("/a", Reply(fault="stall"))])
    before = sessions(db, 2)
    first = enrich.start(db, settings={"PREVIEW_TIMEOUT": 600, "DOWNLOAD_TIMEOUT": 600})
    until(lambda: web.asked("/a"))
    with closing(Database(db.target)) as database, run_lock(database, "links", None) as locked:
        assert not locked
    first.kill()
    until(lambda: db(LOCKS) == [(0,)])

    web.add("/a", "<title>Tides</title>")
    enrich(db, "--fill", "title=title", "--dry-run")
    enrich.command(db, "--fill", "title=title")
    assert (db.column("title"), db(LOCKS), sessions(db, 2)) == (["Tides"], [(0,)], before)


def test_the_lock_outlasts_idle_timeouts_and_holds_no_snapshot(pool, postgres_db, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT", 0.15)
    name = postgres_db.engine.url.database
    postgres_db(f"ALTER DATABASE {name} SET default_transaction_isolation = 'serializable'")
    postgres_db(f"ALTER DATABASE {name} SET idle_in_transaction_session_timeout = '100ms'")
    db = pool(idle_transaction_timeout=1)
    with closing(Database(db.target)) as database, run_lock(database, "links", None) as locked:
        threading.Event().wait(1.8)
        with psycopg.connect(db.target, autocommit=True) as connection:
            seen = [connection.execute(OURS).fetchall() for _ in range(5)]  # A heartbeat has one for a moment.
        assert locked and [(None, None)] in seen


def test_the_lock_of_a_silent_machine_is_freed(pool, monkeypatch, until):
    monkeypatch.setattr(lock, "HEARTBEAT", 600)
    monkeypatch.setattr(lock, "IDLE_TIMEOUT", 1)
    db = pool()
    with closing(Database(db.target)) as database, run_lock(database, "links", None) as locked:
        assert locked
        until(lambda: db(LOCKS) == [(0,)])


def test_a_pool_of_one_is_refused_with_the_reason(pool, monkeypatch):
    monkeypatch.setattr(lock, "POOL_WAIT", 0.3)
    db = pool(default_pool_size=1)
    with (
        closing(Database(db.target)) as database,
        pytest.raises(RunError, match="pool must be larger"),
        run_lock(database, "links", None),
    ):
        pass
    assert db(LOCKS) == [(0,)]
