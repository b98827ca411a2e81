"""Which pages are given to the browser, and what stands if that fails."""

from dataclasses import replace

from previewbot.browser import Browser, Moved
from previewbot.engine.assets import Assets
from previewbot.engine.facts import Facts
from previewbot.engine.parser import Parser
from previewbot.engine.visit import Page, Visit
from previewbot.extraction import Extraction, is_a_name
from previewbot.net.body import Body
from previewbot.net.failures import FetchError
from previewbot.net.messages import Response
from previewbot.options import Options

_BUDGET_SHARE = 0.8  # The rest is for the pictures.


class Renderer:
    def __init__(self, options: Options, browser: Browser, assets: Assets, parser: Parser) -> None:
        self._options = options
        self._browser = browser
        self._assets = assets
        self._parser = parser

    async def is_wanted(self, visit: Visit, page: Page, facts: Facts) -> bool:
        """Walls never are: the browser might solve them."""
        if page.kind != "page" or (page.found.verdict and not is_shell(page.found)):
            return False
        if self._options.render != "auto":
            return self._options.render == "always"
        if is_shell(page.found):
            return True
        return self._options.theme == "page" and await self._wants_screenshot(visit, page, facts)

    async def render(self, visit: Visit, page: Page, response: Response, facts: Facts) -> Page | Moved:
        """Raises FetchError if it cannot be done, or if the scripts show a wall or nothing."""
        screenshot = await self._wants_screenshot(visit, page, facts)
        budget = visit.budget.part(_BUDGET_SHARE)
        result = await self._browser.render(response, budget, shell=is_shell(page.found), screenshot=screenshot)
        if isinstance(result, Moved):
            return result
        facts.values["rendered"] = True
        headers = response.headers | {"content-type": "text/html; charset=utf-8"}
        answer = page.answer and replace(page.answer, headers=headers)
        url = page.url if result.url.resource == response.url._replace(userinfo="").resource else result.url
        found = await self._parser.parse(url, Body(result.html), answer, facts)
        if is_shell(found) and found.title != page.found.title and is_a_name(found.title):
            found.verdict = None  # Such as a game or a map, whose scripts give a title and no text.
        if found.verdict:
            raise FetchError(found.verdict.status, found.verdict.error)
        return Page(url, Body(result.html), answer, found, rendered=True, screenshot=result.screenshot)

    async def _wants_screenshot(self, visit: Visit, page: Page, facts: Facts) -> bool:
        if not self._options.wants("theme_color") or self._options.theme == "declared" or page.found.theme_color:
            return False
        manifest = await self._assets.manifest(visit, page, facts)
        return not (manifest and manifest.theme_color)


def is_shell(found: Extraction) -> bool:
    return found.verdict is not None and found.verdict.status == "needs_js"
