"""When a rendered page's preview has appeared: not after a fixed time, and not when the network is quiet."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from playwright.async_api import Error, Page

from previewbot.net.clock import Budget, now

_POLL_SECONDS = 0.1
_LONGEST_GAP = 0.5
_LONGEST_AFTER_APPEARING = 3  # A clock or a ticker never stands still.
_LEAST_TEXT = 50
# Reads what a preview is made of, without making the browser lay the page out.
_GLANCE = """() => {
    const tags = [...document.querySelectorAll('meta[property^="og:"], meta[name^="og:"], meta[name^="twitter:"]')];
    const has = word => tags.some(tag => (tag.getAttribute("property") || tag.name).endsWith(word) && tag.content);
    const walker = document.createTreeWalker(document.body || document, NodeFilter.SHOW_TEXT);
    let text = 0;
    while (text < 2000 && walker.nextNode())
        if (!walker.currentNode.parentElement?.closest("script, style, noscript, title, nav, footer"))
            text += walker.currentNode.data.trim().length;
    const words = [document.title, ...tags.map(tag => tag.content)].join().slice(0, 4000);
    return [document.readyState != "loading", has(":title") && (has(":description") || has(":image")), text, words];
}"""


class Glance(NamedTuple):
    parsed: bool
    tagged: bool
    text: int
    words: str


def patience(glance: Glance, *, shell: bool, loading: bool) -> float:
    """The seconds for which a page must stand still before it counts as done."""
    if not glance.parsed:
        return float("inf")
    if shell and not (glance.tagged or glance.text >= _LEAST_TEXT):
        return float("inf") if loading else 2.5  # Only a timer can still bring it.
    if loading:
        return 1  # It may be the content, or a poll that never ends.
    return 0.1 if glance.tagged else 0.4


async def wait_for_preview(page: Page, budget: Budget, loading: Callable[[], bool], *, shell: bool) -> None:
    reserve = budget.left / 4  # For the screenshot and the markup.
    last, changed_at, was_loading, appeared_at = None, now(), True, None
    while budget.left > reserve:
        try:
            glance = Glance(*await page.evaluate(_GLANCE))
        except Error as error:
            if "navigat" not in error.message:
                raise
            glance = Glance(False, False, 0, "")  # It is reloading.
        moment, is_loading = now(), loading()
        if glance != last or (was_loading and not is_loading):
            changed_at = moment
        if glance.parsed and (glance.tagged or glance.text >= _LEAST_TEXT or not shell):
            appeared_at = appeared_at or moment
        if (wanted := changed_at + patience(glance, shell=shell, loading=is_loading) - moment) <= 0:
            return
        if appeared_at and moment - appeared_at >= _LONGEST_AFTER_APPEARING:
            return
        last, was_loading = glance, is_loading
        # A glance costs three processes some work, so none is taken while its answer could settle nothing.
        await asyncio.sleep(_POLL_SECONDS)
        while now() - moment < min(wanted, _LONGEST_GAP) and loading() == is_loading:
            await asyncio.sleep(_POLL_SECONDS / 2)
