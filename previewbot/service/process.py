"""The service in a process that is ours: its log, its limits and its signals."""

import asyncio
import gc
import os
import signal
from collections.abc import Mapping
from typing import Any

import uvloop
from scrapy.settings import Settings
from scrapy.utils.log import configure_logging

from previewbot.api import AsyncClient
from previewbot.config import Config, raise_file_limit
from previewbot.errors import RunError, UsageError
from previewbot.feeds.images import ImageStore
from previewbot.logs import say
from previewbot.service.access import TOKEN_VARIABLE, check_listening
from previewbot.service.app import make_app
from previewbot.service.server import listen

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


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
            # Start-up's objects live for ever. Few are left after that, so collections can be rare and yet thorough.
            gc.freeze()
            gc.set_threshold(10_000, 1, 1)
            say(f"Listening on {address}", settings)
            await stopping.wait()
    finally:
        await client.aclose()


def _changed(settings: Settings) -> dict[str, Any]:
    """What the user set, on the command line or in a settings module of their own."""
    usual = Settings()
    usual.setmodule("previewbot.settings", priority="project")
    ours = usual.copy_to_dict()
    return {name: value for name, value in settings.copy_to_dict().items() if name not in ours or value != ours[name]}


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
