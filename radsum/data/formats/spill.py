"""What must wait until more of the input has been read. It waits in a file with no name."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Any


class Spill:
    """Values by key, in the order of each key's first value."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE held (key BLOB, value BLOB)")
        self._database.execute("CREATE INDEX by_key ON held (key)")

    def add(self, key: str, value: object) -> None:
        self._database.execute("INSERT INTO held VALUES (?, ?)", (ascii(key), pickle.dumps(value)))

    def get(self, key: str) -> list[Any]:
        return self._values(ascii(key))

    def groups(self) -> Iterator[list[Any]]:
        keys = self._database.execute("SELECT key FROM held GROUP BY key ORDER BY min(rowid)")
        return (self._values(key) for (key,) in keys)

    def close(self) -> None:
        self._database.close()

    def _values(self, key: str) -> list[Any]:
        rows = self._database.execute("SELECT value FROM held WHERE key = ? ORDER BY rowid", (key,))
        return [pickle.loads(value) for (value,) in rows]
