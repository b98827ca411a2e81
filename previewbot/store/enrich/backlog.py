"""The links that one run has to fetch, in a nameless temporary file so that memory stays flat."""

import pickle
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from previewbot.errors import RunError

_SCHEMA = """
    PRAGMA journal_mode = off;
    CREATE TABLE rows (url TEXT, id BLOB, id_text TEXT, fetched_at TEXT);
    CREATE TABLE links (line INTEGER PRIMARY KEY, id_text TEXT, url TEXT);
"""
# NULL sorts first. After the never-fetched come the oldest, so that runs cut short by a time limit starve no link.
_ORDER = """
    CREATE INDEX rows_by_url ON rows (url);
    INSERT INTO links (id_text, url) SELECT id_text, url FROM
        (SELECT id_text, url, fetched_at, min(rowid) AS first FROM rows GROUP BY url) ORDER BY fetched_at, first;
"""


class DueRow(NamedTuple):
    url: str  # As the table spells it.
    id: Any
    id_text: str
    fetched_at: str | None


class Backlog:
    """Rows are added, then `settle` makes one numbered link of each distinct URL. Any thread may ask."""

    def __init__(self) -> None:
        self._connection, self._turn = sqlite3.connect("", check_same_thread=False), threading.Lock()
        self._connection.executescript(_SCHEMA)
        self.size = 0

    def add(self, rows: Iterable[DueRow]) -> None:
        with self._file() as file:
            values = (row._replace(id=pickle.dumps(row.id)) for row in rows)  # A UUID must come back as one.
            file.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", values)

    def settle(self) -> None:
        with self._file() as file:
            file.executescript(_ORDER)
            (self.size,) = file.execute("SELECT count(*) FROM links").fetchone()

    def __iter__(self) -> Iterator[tuple[int, str, str]]:
        """Each link's line, the id of its first row, and its URL."""
        for start in range(0, self.size, 1000):
            with self._file() as file:
                page = file.execute("SELECT * FROM links WHERE line > ? ORDER BY line LIMIT 1000", [start]).fetchall()
            yield from page

    def urls(self, lines: Iterable[int]) -> list[str]:
        with self._file() as file:
            return [file.execute("SELECT url FROM links WHERE line = ?", [line]).fetchone()[0] for line in lines]

    def ids(self, urls: Iterable[str]) -> list[Any]:
        """Every row with one of these URLs. The user's URL column may have no index to ask."""
        with self._file() as file:
            query = "SELECT id FROM rows WHERE url = ?"
            return [pickle.loads(id) for url in urls for (id,) in file.execute(query, [url])]

    @contextmanager
    def _file(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, self._connection:
                yield self._connection
        except sqlite3.OperationalError as error:
            raise RunError(f"Cannot keep the list of due links in the temporary folder: {error}.") from None
