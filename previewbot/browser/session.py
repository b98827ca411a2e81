"""One Chromium and its driver, started and driven by scrapy-playwright."""

import asyncio
import logging
import os
import signal
from collections.abc import Hashable
from contextlib import suppress

from playwright.async_api import CDPSession, Error
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import Config as PlaywrightConfig
from scrapy_playwright.provider import PlaywrightBrowserProvider

from previewbot.browser.finder import PLAYWRIGHTS_OWN
from previewbot.browser.gateway import Gateway
from previewbot.browser.handler import PageHandler
from previewbot.browser.loading import Loader
from previewbot.browser.results import Moved, Rendered, Wanted
from previewbot.browser.tab import Tab
from previewbot.config import Config
from previewbot.errors import RunError
from previewbot.net.client import HttpClient
from previewbot.net.clock import Budget
from previewbot.net.failures import FetchError
from previewbot.net.messages import Response
from previewbot.system import batch_scheduling
from previewbot.text import one_line, shorten

logger = logging.getLogger(__name__)

_PATIENCE = 30  # Seconds for the browser's own housekeeping, before it counts as hung.
_CLOSING_SECONDS = 5
_WIPING_SECONDS = 2
_MOST_TABS, _MOST_PAGES = 200, 2000  # Chromium and its driver both grow with each.
_NO_SANDBOX = (
    "its sandbox is not allowed here. Install the system's own Chromium or Chrome, or allow unprivileged user "
    "namespaces (on Ubuntu, by an AppArmor profile for the browser); see docs/troubleshooting.md."
)
_NEEDLESS_FEATURES = (
    # Full Chromium builds a window for each context, with parts that are web pages in processes of their own.
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIReloadButton",
    "SpareRendererForSitePerProcess,BackForwardCache,Translate,RenderDocument",
    # Our switch replaces Playwright's, so these repeat what matters of its list.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,PaintHolding,OptimizationHints,AimEnabled",
)
_ARGUMENTS = (
    f"--disable-features={','.join(_NEEDLESS_FEATURES)}",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # WebRTC's UDP would go around the gateway.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # The same, as the headless shell spells it.
    "--disable-quic",
    "--disable-gpu",
    "--window-size=1280,800",
    "--force-device-scale-factor=0.5",  # A quarter of the pixels has the same colours.
    # Pictures below the screenshot are lazy, and stay unloaded.
    "--blink-settings=" + ",".join(f"lazyLoadingImageMarginPx{kind}=0" for kind in ("Unknown", "Offline", "3G", "4G")),
    "--js-flags=--max-old-space-size=512",
)


class Session:
    def __init__(self, config: Config, client: HttpClient) -> None:
        self._config = config
        self._client = client
        self._options = PlaywrightConfig.from_settings(config.settings)
        self._handler = PageHandler(self._options)
        provider = load_object(config.settings["PLAYWRIGHT_BROWSER_PROVIDER"] or PlaywrightBrowserProvider)
        self._provider = provider(self._options)
        self._gateway = Gateway(client, config)
        self._watch: asyncio.Task[None] | None = None
        self._dead = asyncio.get_running_loop().create_future()
        self._process_group: int | None = None
        self._closing: asyncio.Task[None] | None = None
        self._kept: list[tuple[Hashable, Tab]] = []  # Wiped, with whom each is for. The oldest first.
        self._seen: set[Hashable] = set()
        self.pages = self._finished = self._tabs = 0

    @property
    def takes_pages(self) -> bool:
        return self.healthy and self._tabs < _MOST_TABS and self.pages < _MOST_PAGES

    @property
    def healthy(self) -> bool:
        return not self._dead.done()

    @property
    def idle(self) -> bool:
        return self.pages == self._finished

    async def start(self, program: str) -> None:
        """Raises RunError."""
        own = self._options.launch_options
        self._options.target_closed_max_retries = 0
        self._options.launch_options = {
            "executable_path": None if program == PLAYWRIGHTS_OWN else program,
            "chromium_sandbox": os.geteuid() != 0,  # It cannot start as root.
            "handle_sigint": False,
            **own,
            "args": [*own.get("args", ()), *_ARGUMENTS],
            "proxy": await self._gateway.dead_end(),
        }
        try:
            async with asyncio.timeout(2 * _PATIENCE):
                with batch_scheduling():
                    await self._provider.start()
                self._browser = await self._provider.launch_browser()
                devtools = self._devtools = await self._browser.new_browser_cdp_session()
                processes = await devtools.send("SystemInfo.getProcessInfo")
        except Exception as error:
            logger.debug("The browser did not start", exc_info=True)
            raise RunError(f"The browser did not start: {_why_not_started(error)}") from None
        self._process_group = next(each["id"] for each in processes["processInfo"] if each["type"] == "browser")
        self._browser.on("disconnected", lambda _: self._die())
        self._watch = asyncio.create_task(self._watch_pulse(devtools))

    async def render(self, response: Response, budget: Budget, wanted: Wanted) -> Rendered | Moved | None:
        """None if the browser died."""
        loader = Loader(response, self._config, self._client, budget, wanted)
        # A tab keeps the site's scripts, so it serves one run alone: a later call or run must see them anew.
        owner = (response.url.origin, response.request.proxy, budget.began) if budget.bulk else None
        opening = asyncio.create_task(self._tab_for(owner, response))
        work = asyncio.create_task(self._run(opening, loader))
        work.add_done_callback(lambda _: work.cancelled() or work.exception())
        is_reusable = False
        try:
            endings = [work, self._dead, loader.moved]
            await asyncio.wait([*endings, opening], timeout=_PATIENCE, return_when=asyncio.FIRST_COMPLETED)
            if not opening.done():
                self._die()
            with budget, self._client.scheduler.line.excusing(budget):
                while budget.left > 0 and not any(ending.done() for ending in endings):
                    await asyncio.wait(endings, timeout=budget.left, return_when=asyncio.FIRST_COMPLETED)
            finished = work.done()
            is_reusable = finished and not work.exception() and not loader.moved.done()
        finally:
            work.cancel()
            await self._put_away(opening, owner if is_reusable else None)
            self._finished += 1
        if loader.moved.done():
            return loader.moved.result()
        if finished and (not work.exception() or isinstance(work.exception(), FetchError)):
            return work.result()
        if not (await self._is_alive() if finished else self.healthy):
            return None
        if finished:
            logger.debug("Rendering %s failed: %s", response.url, work.exception())
            raise FetchError("needs_js", "The page's scripts broke the browser tab.")
        raise FetchError("needs_js", "The page's scripts did not finish in time.", transient=True)

    async def close(self) -> None:
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def _tab_for(self, owner: Hashable, response: Response) -> Tab:
        if kept := next((each for each in self._kept if each[0] == owner), None):
            self._kept.remove(kept)
            return kept[1]
        self._tabs += 1
        way_out = await self._gateway.way_out(response.request.proxy, response.url.host)
        return await Tab.open(self._browser, self._config, way_out)

    async def _run(self, opening: "asyncio.Task[Tab]", loader: Loader) -> Rendered:
        return await (await asyncio.shield(opening)).render(self._handler, loader)

    async def _put_away(self, opening: "asyncio.Task[Tab]", owner: Hashable) -> None:
        """A tab is kept from its origin's second link on: most origins have only one."""
        if not self.healthy:
            if not opening.cancel() and not opening.exception():
                opening.result().abandon()
            return
        is_wanted = owner is not None and owner in self._seen
        self._seen.add(owner)
        try:
            async with asyncio.timeout(3 * _CLOSING_SECONDS):
                tab = await opening
                if is_wanted and await self._wipe(tab):
                    self._kept.append((owner, tab))
                    if len(self._kept) <= self._config.browser_pages:
                        return
                    _, tab = self._kept.pop(0)
                await tab.close()
        except Exception:
            self._die()

    async def _wipe(self, tab: Tab) -> bool:
        with suppress(Error, TimeoutError):  # A script may loop when its page is left.
            return await asyncio.wait_for(tab.wipe(self._devtools), _WIPING_SECONDS)
        return False

    async def _close(self) -> None:
        self._gateway.close()
        self._die()
        if self._watch:
            self._watch.cancel()
        if self._process_group:
            try:
                await asyncio.wait_for(self._browser.close(), _CLOSING_SECONDS)
            except Exception:
                with suppress(ProcessLookupError):
                    os.killpg(self._process_group, signal.SIGKILL)  # Playwright makes the browser a group's leader.
        with suppress(Exception):
            await asyncio.wait_for(self._provider.close(), _CLOSING_SECONDS)

    async def _watch_pulse(self, devtools: CDPSession) -> None:
        """A driver that is killed, or a browser that hangs, says nothing and leaves calls waiting for ever."""
        with suppress(Exception):
            while self.healthy:
                await asyncio.wait_for(devtools.send("Browser.getVersion"), _PATIENCE)
                await asyncio.wait([self._dead], timeout=0.5)
        self._die()

    async def _is_alive(self) -> bool:
        """A call may fail a moment before the browser's death is known."""
        await asyncio.wait([self._dead], timeout=1)
        return self.healthy

    def _die(self) -> None:
        if self.healthy:
            self._dead.set_result(None)


def _why_not_started(error: Exception) -> str:
    if os.geteuid() != 0 and "sandbox" in str(error).lower():
        return _NO_SANDBOX
    return shorten(one_line(str(error)), 200)
