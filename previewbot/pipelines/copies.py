"""Keeps a copy of each chosen image in IMAGES_STORE."""

from typing import Any

from previewbot.engine.copies import keep_copies
from previewbot.pipelines.base import Pipeline


class ImageCopyPipeline(Pipeline):
    async def process_item(self, item: Any) -> Any:
        await self.add_facts(keep_copies, item)
        return item
