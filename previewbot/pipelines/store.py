"""Gives a link its last good content on a bad day, and notes what the store is to keep."""

from typing import Any

from previewbot.engine.stages import apply_store
from previewbot.pipelines.base import Pipeline


class StorePipeline(Pipeline):
    def process_item(self, item: Any) -> Any:
        apply_store(self.tools, self.visit_of(item), item, self.ticket_of(item).pipelines)
        return item
