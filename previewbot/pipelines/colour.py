"""Finds the image's dominant colour, and a theme colour for a page that declares none."""

from typing import Any

from previewbot.engine.colours import find_colours
from previewbot.pipelines.base import Pipeline


class ColourPipeline(Pipeline):
    starts_early = (find_colours,)

    async def process_item(self, item: Any) -> Any:
        await self.add_facts(find_colours, item)
        return item
