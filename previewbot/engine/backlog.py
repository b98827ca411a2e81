"""Where a run's waiting links are kept: named lists on disk, each in the order of its entries' positions."""

import pickle
from typing import Generic, TypeVar

from previewbot.scratch import Scratch

T = TypeVar("T")

_SCHEMA = "CREATE TABLE waiting (queue, position, entry); CREATE INDEX in_order ON waiting (queue, position); BEGIN;"
_BYTES_OF_A_LINK = 4096  # A link that waits with its page counts as several, towards PREVIEW_READ_AHEAD.


class Backlog(Generic[T]):
    def __init__(self) -> None:
        self._file = Scratch("the links that are waiting", _SCHEMA)
        self.weight = 0  # In links.

    def add(self, name: str, position: int, entry: T) -> None:
        packed = pickle.dumps(entry, pickle.HIGHEST_PROTOCOL)
        with self._file.use() as file:
            file.execute("INSERT INTO waiting VALUES (?, ?, ?)", (name, position, packed))
        self.weight += 1 + len(packed) // _BYTES_OF_A_LINK

    def take(self, name: str, *, beyond: int = -1, direction: int = 1, skip: int = 0) -> tuple[T, int] | None:
        """The entry that is nearest to a position, upwards or downwards, with its own."""
        order = "> ? ORDER BY position" if direction > 0 else "< ? ORDER BY position DESC"
        query = f"SELECT rowid, position, entry FROM waiting WHERE queue = ? AND position {order} LIMIT 1 OFFSET ?"
        with self._file.use() as file:
            if not (found := file.execute(query, (name, beyond, skip)).fetchone()):
                return None
            row, position, packed = found
            file.execute("DELETE FROM waiting WHERE rowid = ?", (row,))
        self.weight -= 1 + len(packed) // _BYTES_OF_A_LINK
        return pickle.loads(packed), position

    def close(self) -> None:
        self._file.close()
