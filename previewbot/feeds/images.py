"""IMAGES_STORE: a folder or an S3 prefix that holds files by path."""

import asyncio
import os
import secrets
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic

from cachetools import TTLCache
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from previewbot.errors import RunError, UsageError
from previewbot.feeds.bucket import Bucket, in_background
from previewbot.media.paths import content_type_of, is_stored_path
from previewbot.net.cache import SharedCache

__all__ = ["ImageStore", "content_type_of"]

_CONCURRENCY = 16
_PAUSE_SECONDS = 30  # After a failure, so that an outage does not make every link wait for its own.


class ImageStore:
    def __init__(self, settings: BaseSettings) -> None:
        """Raises UsageError. Nothing is touched yet."""
        place = str(settings["IMAGES_STORE"])
        self.is_remote = place.startswith("s3://")
        self._files = _S3Prefix(place, settings) if self.is_remote else _Folder(place)
        self._saving: SharedCache[None] = SharedCache(0, seconds=0)  # Links that share a file share its write.
        self._writes = asyncio.Semaphore(_CONCURRENCY)
        self._reads = asyncio.Semaphore(_CONCURRENCY)
        self._paused_until = 0.0
        self._failure = ""

    def check_writable(self) -> None:
        """Blocks. Raises UsageError, or RunError for a server that does not answer."""
        self._files.check_writable()

    def missing(self, paths: Collection[str]) -> set[str]:
        """Blocks. Those that are surely gone: a store that cannot be asked has lost nothing."""
        return self._files.missing(paths) if paths else set()

    async def save(self, path: str, data: bytes) -> None:
        """Raises RunError."""
        if not self._files.is_known(path):
            await self._saving.get(path, lambda: self._write(path, data))

    async def _write(self, path: str, data: bytes) -> None:
        async with self._writes:
            if monotonic() >= self._paused_until:
                try:
                    await in_background(lambda: self._files.write(path, data))
                    return
                except Exception as error:
                    self._failure = self._failure or f"Cannot write to IMAGES_STORE: {_cause(error)}"
                    self._paused_until = monotonic() + _PAUSE_SECONDS
            raise RunError(self._failure)

    async def read(self, path: str) -> bytes | None:
        """None unless it is a copy or a thumbnail that the store has. Raises RunError if the store cannot be read."""
        if not is_stored_path(path):
            return None
        async with self._reads:
            try:
                return await in_background(lambda: self._files.read(path))
            except Exception as error:
                raise RunError(f"Cannot read from IMAGES_STORE: {_cause(error)}") from None


class _Folder:
    def __init__(self, place: str) -> None:
        if "://" in place and not place.startswith("file:"):
            raise UsageError("IMAGES_STORE must be a folder or an s3:// prefix.")
        self._folder = Path(os.path.realpath(file_uri_to_path(place) if place.startswith("file:") else place))

    def check_writable(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot use {self._folder} as IMAGES_STORE: {error.strerror}.") from None
        if not os.access(self._folder, os.W_OK):
            raise UsageError(f"Cannot use {self._folder} as IMAGES_STORE: it is read-only.")

    def is_known(self, path: str) -> bool:
        return os.access(f"{self._folder}/{path}", os.F_OK)  # Several times as quick as a Path.

    def missing(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if not self.is_known(path)}

    def write(self, path: str, data: bytes) -> None:
        file = self._folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_name(f".{secrets.token_hex(8)}")
        try:
            unfinished.write_bytes(data)
            unfinished.replace(file)  # A name that exists is always a whole file.
        except BaseException:
            unfinished.unlink(missing_ok=True)
            raise

    def read(self, path: str) -> bytes | None:
        file = Path(os.path.realpath(self._folder / path))
        return file.read_bytes() if file.is_relative_to(self._folder) and file.is_file() else None


class _S3Prefix:
    def __init__(self, place: str, settings: BaseSettings) -> None:
        self._bucket = Bucket(place.rstrip("/") + "/", settings)
        acl = settings["IMAGES_STORE_S3_ACL"]
        # "private" is Scrapy's default and S3's too, and some servers refuse any ACL.
        self._acl = {} if acl in ("", None, "private") else {"ACL": acl}
        self._written: TTLCache[str, bool] = TTLCache(8192, 3600)  # So that a site's icon is uploaded once.
        self._lock = threading.Lock()
        self._checks_paused_until = 0.0

    def check_writable(self) -> None:
        self._bucket.check_writable(f"{self._bucket.key}check", self._acl)

    def is_known(self, path: str) -> bool:
        with self._lock:
            return path in self._written

    def missing(self, paths: Collection[str]) -> set[str]:
        with ThreadPoolExecutor(_CONCURRENCY) as pool:
            gone = {path for path, is_gone in zip(paths, pool.map(self._is_gone, paths), strict=True) if is_gone}
        with self._lock:
            for path in gone:
                self._written.pop(path, None)
        return gone

    def write(self, path: str, data: bytes) -> None:
        headers = {"ContentType": content_type_of(path), **self._acl}
        if path.endswith(".svg"):  # Shown in <img> all the same, but its scripts cannot run on the bucket's origin.
            headers["ContentDisposition"] = "attachment"
        self._bucket.client.put_object(Bucket=self._bucket.name, Key=self._bucket.key + path, Body=data, **headers)
        with self._lock:
            self._written[path] = True

    def read(self, path: str) -> bytes | None:
        body = self._bucket.open(self._bucket.key + path)
        return None if body is None else bytes(body.read())

    def _is_gone(self, path: str) -> bool:
        if monotonic() >= self._checks_paused_until:
            try:
                return self._bucket.head(self._bucket.key + path) is None
            except Exception:
                self._checks_paused_until = monotonic() + _PAUSE_SECONDS  # An outage, or no right to ask.
        return False


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", None) or error
