"""Finds the icon that really loads."""

from typing import Any

from previewbot.engine.favicons import choose_favicon
from previewbot.pipelines.base import Pipeline


class FaviconPipeline(Pipeline):
    starts_early = (choose_favicon,)

    async def process_item(self, item: Any) -> Any:
        await self.add_facts(choose_favicon, item)
        return item
