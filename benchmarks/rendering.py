"""python -m benchmarks.rendering URLS [crawl options]: render=always on 100 of the links, beside See-Link's way.

That is a fresh Chromium for each link, two at a time, which loads the page, reads it and takes a screenshot.
It has no address policy: give it only links that you trust.
"""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error, async_playwright

from benchmarks.measure import arguments, crawl
from previewbot.fetch.browser.finder import PLAYWRIGHTS_OWN, find_browser


async def fresh_browsers(links: list[str]) -> int:
    program, waiting, done = find_browser(), iter(links), []
    async with async_playwright() as playwright:

        async def work() -> None:
            for url in waiting:
                browser = await playwright.chromium.launch(
                    executable_path=None if program == PLAYWRIGHTS_OWN else program
                )
                with suppress(Error):
                    page = await browser.new_page()
                    await page.goto(url)
                    await page.content()
                    await page.screenshot()
                    done.append(url)
                await browser.close()

        await asyncio.gather(work(), work())
    return len(done)


if __name__ == "__main__":
    links, options = arguments(__doc__)
    links = links[:: max(1, len(links) // 100)][:100]
    ours = crawl(links, ["-a", "render=always", *options])
    rendered = sum(each.rendered and each.status == "ok" for each in ours.arrivals)
    print(
        f"render=always: {rendered / ours.seconds:.2f} links/s, {rendered} rendered, {ours.megabytes:.0f} MB",
        flush=True,
    )
    start = time.perf_counter()
    count = asyncio.run(fresh_browsers(links))
    theirs = count / (time.perf_counter() - start)
    print(f"a fresh browser each: {theirs:.2f} links/s, {count} loaded; ratio {rendered / ours.seconds / theirs:.2f}")
