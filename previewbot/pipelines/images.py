"""Measures the page's images and chooses among them."""

from typing import Any

from previewbot.engine.images import choose_images
from previewbot.pipelines.base import Pipeline


class ImagesPipeline(Pipeline):
    starts_early = (choose_images,)

    async def process_item(self, item: Any) -> Any:
        await self.add_facts(choose_images, item)
        return item
