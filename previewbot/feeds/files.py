"""A feed file that holds only whole lines, whenever the process dies."""

import asyncio
import gzip
import io
import json
import os
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from previewbot.errors import RunError

LINE_FORMATS = ("jsonl", "jsonlines", "jl", "ndjson", "csv")
_MEMBER_BYTES = 2**18
_MEMBER_SECONDS = 1
_LONGEST_TEAR = 2**24


class FeedFile(io.RawIOBase):
    """Each write goes to the system at once, whole or not at all.

    With `packed`, writes are gathered into complete gzip members, which readers join as one file.
    """

    def __init__(self, descriptor: int, *, packed: bool = False) -> None:
        self._descriptor, self._packed = descriptor, packed
        self._gathered = bytearray()
        self._timer: asyncio.TimerHandle | None = None
        status = os.fstat(descriptor)
        self.continued = stat.S_ISREG(status.st_mode) and status.st_size > 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if not self._packed:
            self._write_whole(data)
        else:
            self._gathered += data
            if len(self._gathered) >= _MEMBER_BYTES:
                self._pack()
            elif not self._timer:
                self._timer = asyncio.get_running_loop().call_later(_MEMBER_SECONDS, self._pack_on_time)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            try:
                if self._packed and (self._gathered or not os.fstat(self._descriptor).st_size):
                    self._pack()
            finally:
                super().close()
                os.close(self._descriptor)

    def _pack_on_time(self) -> None:
        with suppress(OSError):  # What was gathered stays, and the next write or the close reports the fault.
            self._pack()

    def _pack(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self._write_whole(gzip.compress(self._gathered, 6, mtime=0))
        self._gathered.clear()

    def _write_whole(self, data: bytes) -> None:
        written = 0
        try:
            while written < len(data):
                written += os.write(self._descriptor, data[written:])
        except OSError:
            with suppress(OSError):  # A full disk takes part of a line; a pipe cannot be cut back.
                if written:
                    os.ftruncate(self._descriptor, os.fstat(self._descriptor).st_size - written)
            raise


def mend_end(path: Path, *, packed: bool) -> None:
    """Make a file safe to append to, by dropping a record that was torn. All else is kept."""
    with path.open("r+b") as file:
        if packed:
            whole, rest = _last_gzip_member(file, path)
            file.truncate(whole)
            file.seek(whole)
            if kept := rest[: rest.rfind(b"\n") + 1] + _mended(rest.rpartition(b"\n")[2]):
                file.write(gzip.compress(kept))
        else:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 1))
            if file.read(1) not in (b"", b"\n"):
                file.seek(max(0, size - _LONGEST_TEAR))
                last = file.read().rpartition(b"\n")[2]
                file.truncate(file.seek(size - len(last))) if not _mended(last) else file.write(b"\n")


def _mended(line: bytes) -> bytes:
    """A last line that only lacks its line end gets one."""
    try:
        torn = not json.loads(line) if line.startswith(b"{") else line.count(b'"') % 2
    except ValueError:
        torn = True
    return b"" if torn or not line else line + b"\n"


def _last_gzip_member(file: io.BufferedRandom, path: Path) -> tuple[int, bytes]:
    """Where the whole members end, and the text to write again after them."""
    whole, stream, text, too_long, open_line = 0, zlib.decompressobj(31), bytearray(), False, False
    try:
        while chunk := file.read(2**14):
            text += stream.decompress(chunk)
            if len(text) > _LONGEST_TEAR:
                text, too_long = text[-1:], True
            if stream.eof:
                whole, open_line = file.seek(-len(stream.unused_data), os.SEEK_CUR), bool(text[-1:].strip(b"\n"))
                stream, text, too_long = zlib.decompressobj(31), bytearray(), False
    except zlib.error:
        too_long = True
    if too_long:
        raise RunError(f"{path} is not a whole gzip file, so nothing can be appended to it.")
    return whole, b"\n" * (open_line and not text) + bytes(text)
