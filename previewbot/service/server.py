"""The service in a process that is ours: listening, its log, and stopping without dropping a call."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import uvloop
from aiohttp import web
from scrapy.settings import Settings
from scrapy.utils.log import configure_logging

from previewbot.api import AsyncClient
from previewbot.api.arguments import CRAWL_SETTINGS
from previewbot.config import Config, raise_file_limit
from previewbot.configuration import FILE_PRIORITY
from previewbot.errors import RunError, UsageError
from previewbot.feeds.images import ImageStore
from previewbot.logs import say
from previewbot.service import limits
from previewbot.service.access import TOKEN_VARIABLE, check_listening
from previewbot.service.app import json_response, make_app
from previewbot.system import tune_memory

_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_BACKLOG = 2048


def serve(host: str, port: int, arguments: Mapping[str, Any], settings: Settings) -> None:
    """Until SIGTERM or Ctrl-C. Raises RunError."""
    token = os.environ.pop(TOKEN_VARIABLE, "").strip() or None  # The workers and the browser need not have it.
    if TOKEN_VARIABLE in settings:
        raise UsageError(f"{TOKEN_VARIABLE} belongs in the environment: other users can read a command line.")
    check_listening(host, token)
    raise_file_limit()
    configure_logging(settings)
    try:
        uvloop.run(_serve(host, port, token, arguments, settings))
    except (asyncio.CancelledError, TimeoutError):
        raise RunError("Stopped before every call had finished.") from None


async def _serve(host: str, port: int, token: str | None, arguments: Mapping[str, Any], settings: Settings) -> None:
    config = Config.from_settings(settings)
    stopping = _stop_on_signals()
    try:
        client = await AsyncClient(**arguments, settings=_changed(settings)).__aenter__()
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        app = make_app(client, ImageStore(settings) if config.images_store else None, token)
        async with listen(app, host, port, grace=config.default_wait + 1) as address:
            tune_memory()
            say(f"Listening on {address}", settings)
            await stopping.wait()
    finally:
        await client.aclose()


def _changed(settings: Settings) -> dict[str, Any]:
    """What the user set, on the command line or in a settings module of their own."""
    usual = Settings()
    usual.setmodule("previewbot.settings", priority="project")
    ours, theirs = usual.copy_to_dict(), settings.copy_to_dict()
    for name in CRAWL_SETTINGS:
        if settings.getpriority(name) == FILE_PRIORITY:  # One file serves every door.
            del theirs[name]
    return {name: value for name, value in theirs.items() if name not in ours or value != ours[name]}


def _stop_on_signals() -> asyncio.Event:
    """The first signal sets the event, and a second cancels the calling task."""
    stopping = asyncio.Event()
    task = asyncio.current_task()

    def stop() -> None:
        if stopping.is_set() and task:
            task.cancel()
        stopping.set()

    for number in _SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop)
    return stopping


class _Connection(web.RequestHandler):
    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: BaseException | None = None, message: str | None = None
    ) -> web.StreamResponse:
        """For what is not HTTP, aiohttp would answer in plain text and log the bytes, which may hold the token."""
        if status != 400:
            return super().handle_error(request, status, exc, message)
        problem = f"This is not valid HTTP, or its address is longer than {limits.MAX_LINE_BYTES:,} bytes."
        response = json_response({"error": problem}, status)
        response.force_close()
        return response


@asynccontextmanager
async def listen(app: web.Application, host: str, port: int, grace: float) -> AsyncIterator[str]:
    """Gives the service's address. On leaving, it raises TimeoutError unless the calls under way finish in `grace`."""
    loop = asyncio.get_running_loop()
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=grace)
    await runner.setup()

    def connect() -> _Connection:
        assert runner.server
        return _Connection(
            runner.server,
            loop=loop,
            access_log=None,  # type: ignore[arg-type]
            keepalive_timeout=limits.IDLE_SECONDS,
            max_line_size=limits.MAX_LINE_BYTES,
        )

    try:
        server = await loop.create_server(connect, host, port, backlog=_BACKLOG)
    except OSError as error:
        await runner.cleanup()
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UsageError(f"Cannot listen on {host}, port {port}: {reason}.") from None
    try:
        name = f"[{host}]" if ":" in host else host
        yield f"http://{name}:{server.sockets[0].getsockname()[1]}/"
    finally:
        server.close()
        await asyncio.wait_for(runner.cleanup(), grace)
